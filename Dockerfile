FROM docker.io/library/debian:bookworm-slim AS build
WORKDIR /source
COPY scripts/install scripts/
RUN scripts/install build
COPY . .
RUN scripts/build && strip build/handgate

FROM docker.io/library/debian:bookworm-slim
COPY scripts/install /tmp/scripts/
RUN /tmp/scripts/install runtime \
    && rm -rf /tmp/scripts /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 7411 --no-create-home --shell /usr/sbin/nologin handgate \
    && install -d -o handgate -g handgate -m 700 /data
COPY --from=build /source/build/handgate /usr/local/bin/handgate

USER 7411:7411
# Callers from outside the container need a key. The first start writes one to /data/admin.key.
ENV HANDGATE_LISTEN=0.0.0.0:7411 HANDGATE_DATA=/data
VOLUME /data
EXPOSE 7411
ENTRYPOINT ["/usr/local/bin/handgate"]
CMD ["serve"]
