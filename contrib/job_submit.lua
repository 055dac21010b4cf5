-- Refuses jobs on accounts that allot has stopped: see docs/enforcement.md.
-- slurmctld runs this under its locks, so it reads one local file and waits for nothing.

-- The cluster's submit_file in allotd's settings.
local STOPPED_FILE = "/var/lib/allot-submit/stopped"

local REQUEST_FIELDS = { "tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task" }

local last_complaint

local function complain(problem)
    if problem ~= last_complaint then
        slurm.log_info("allot: letting all jobs through: %s", problem)
    end
    last_complaint = problem
end

-- The file is "allot EXPIRY", then for each stop: account, users between commas, TRES or nothing, message.
local function read_stops()
    local file, problem = io.open(STOPPED_FILE)
    if not file then
        return complain(problem)
    end
    local text = file:read("*a") or ""
    file:close()
    local expiry = tonumber(text:match("^allot (%d+)\n") or "")
    if not expiry or expiry < os.time() then
        return complain(STOPPED_FILE .. " is out of date")
    end
    last_complaint = nil
    return text
end

-- Slurm's releases spell a request as gpu:2, gres:gpu:h100:2, gres/gpu:h100:2 or gres/gpu=2.
local function list_holds(list, prefix, tres)
    for item in (list or ""):lower():gmatch("[^,|]+") do
        local name = prefix .. item:gsub("^gres[:/]", ""):gsub("=", ":") .. ":"
        if name:sub(1, #tres + 1) == tres .. ":" and not name:match(":0+:$") then
            return true
        end
    end
    return false
end

local function holds(job, tres)
    for _, field in ipairs(REQUEST_FIELDS) do
        if list_holds(job[field], "gres/", tres) then
            return true
        end
    end
    return list_holds(job.licenses, "license/", tres)
end

-- Slurm checks membership only after this script, so a stop names the users who may read its balance.
local function verdict(account, user, catches)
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
    return verdict(job.account or job.default_account, job.user_name, function(tres)
        return tres == "" or holds(job, tres)
    end)
end

-- Only a change that brings a job under a stop is refused, so that a waiting job can still be edited.
-- The name is that of whoever asks for it: a waiting job's own record has none.
function slurm_job_modify(change, job)
    local moves = change.account and change.account:lower() ~= job.account
    return verdict(change.account or job.account, change.user_name, function(tres)
        if tres == "" then
            return moves
        end
        return holds(change, tres) or (moves and holds(job, tres))
    end)
end

return slurm.SUCCESS
