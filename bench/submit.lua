-- wrk script: posts evidence.json under a new subject each time.
-- usage: wrk -t1 -c64 -d10s --latency -s submit.lua URL -- EVIDENCE_FILE [opa]
-- With HANDGATE_KEY set, it sends that API key.
local head, tail, run, count = nil, nil, nil, 0
local headers = {["Content-Type"] = "application/json"}

function init(args)
  local evidence = assert(io.open(args[1])):read("*a"):gsub("\n%s*", "")
  local wrapped = args[2] == "opa"
  head = (wrapped and '{"input":' or "") .. '{"contract":"bench","subject":"'
  tail = '","evidence":' .. evidence .. "}" .. (wrapped and "}" or "")
  run = assert(io.open("/proc/sys/kernel/random/uuid")):read(8)
  if os.getenv("HANDGATE_KEY") then headers["Authorization"] = "Bearer " .. os.getenv("HANDGATE_KEY") end
end

function request()
  count = count + 1
  return wrk.format("POST", nil, headers, head .. run .. "-" .. count .. tail)
end

-- wrk counts every status from 400 up as an error, and Handgate's only lower one here is 201.
function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"answered": %d, "seconds": %f, "p99": %f, "errors": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
