-- wrk script: posts the lines of the file BODIES in turn, each with a new word in place of <unique>.
-- usage: wrk -t1 -c64 -d5s -s load.lua URL -- BODIES [PATTERN]
-- With HANDGATE_KEY set, it sends that API key. With PATTERN, it prints each reply's status and
-- what the pattern captures in its body. The last line is a summary in JSON.
local bodies, run, count, worker = {}, nil, 0, nil
local headers = {["Content-Type"] = "application/json"}
replies = {} -- global, for done() to fetch from the thread

function setup(thread)
  worker = thread
end

function init(args)
  for line in io.lines(args[1]) do
    local pieces = {}
    for piece in (line .. "<unique>"):gmatch("(.-)<unique>") do table.insert(pieces, piece) end
    table.insert(bodies, pieces)
  end
  run = assert(io.open("/proc/sys/kernel/random/uuid")):read(8)
  if os.getenv("HANDGATE_KEY") then headers["Authorization"] = "Bearer " .. os.getenv("HANDGATE_KEY") end
  -- wrk does less for each reply while this is not defined.
  if args[2] then
    function response(status, _, body)
      table.insert(replies, status .. " " .. (body:match(args[2]) or ""))
    end
  end
end

function request()
  count = count + 1
  return wrk.format("POST", nil, headers, table.concat(bodies[count % #bodies + 1], run .. "-" .. count))
end

function done(summary, latency)
  local errors = summary.errors
  for _, reply in ipairs(worker:get("replies")) do print("reply " .. reply) end
  print(string.format('{"answered": %d, "refused": %d, "lost": %d, "seconds": %f, "p50": %f, "p99": %f}',
    summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3))
end
