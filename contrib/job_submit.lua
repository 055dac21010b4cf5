-- Refuses jobs on accounts that allot has stopped: see docs/enforcement.md.
-- slurmctld runs this under its locks, so it reads one local file and waits for nothing.

-- The cluster's submit_file in allotd's settings.
local STOPPED_FILE = "/var/lib/allot-submit/stopped"

local REQUEST_FIELDS = { "tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task" }

local last_problem

local function log_problem(problem)
    if problem ~= last_problem then
        slurm.log_info("allot: letting all jobs through: %s", problem)
    end
    last_problem = problem
end

-- The file is "allot EXPIRY", then for each stop: account, users between commas, TRES or nothing, message.
local function read_stops()
    local file, problem = io.open(STOPPED_FILE)
    if not file then
        return log_problem(problem)
    end
    local text = file:read("*a") or ""
    file:close()
    local expiry = tonumber(text:match("^allot (%d+)\n") or "")
    if not expiry or expiry < os.time() then
        return log_problem(STOPPED_FILE .. " is out of date")
    end
    last_problem = nil
    return text
end

-- Slurm's releases spell a request as gpu:2, gres:gpu:h100:2, gres/gpu:h100:2 or gres/gpu=2.
local function list_requests(list, prefix, tres)
    for item in (list or ""):lower():gmatch("[^,|]+") do
        local name = prefix .. item:gsub("^gres[:/]", ""):gsub("=", ":") .. ":"
        if name:sub(1, #tres + 1) == tres .. ":" and not name:match(":0+:$") then
            return true
        end
    end
    return false
end

local function requests(job, tres)
    for _, field in ipairs(REQUEST_FIELDS) do
        if list_requests(job[field], "gres/", tres) then
            return true
        end
    end
    return list_requests(job.licenses, "license/", tres)
end

-- Slurm checks membership only after this script, so a stop names the users who may read its balance.
local function check_stops(account, user, catches)
    local text = account and user and read_stops()
    local at = 0
    while text do
        at = select(2, text:find("\n" .. account:lower() .. "\t", at + 1, true))
        if not at then
            break
        end
        local users, tres, message = text:match("^([^\t\n]*)\t([^\t\n]*)\t([^\n]*)", at + 1)
        if users and users:find("," .. user .. ",", 1, true) and catches(tres) then
            slurm.log_user("%s", message)
            return slurm.ESLURM_ACCOUNTING_POLICY or slurm.ERROR
        end
    end
    return slurm.SUCCESS
end

function slurm_job_submit(job)
    return check_stops(job.account or job.default_account, job.user_name, function(tres)
        return tres == "" or requests(job, tres)
    end)
end

-- Only a change that brings a job under a stop is refused, so that a waiting job can still be edited.
-- The user is the one who asks for the change, since a waiting job's record has no user name.
function slurm_job_modify(change, job)
    local moves = change.account and change.account:lower() ~= job.account
    return check_stops(change.account or job.account, change.user_name, function(tres)
        if tres == "" then
            return moves
        end
        return requests(change, tres) or (moves and requests(job, tres))
    end)
end

return slurm.SUCCESS
