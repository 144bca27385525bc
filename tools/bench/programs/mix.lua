-- Everyday script work: closures, metatables, coroutines, patterns, sorting and compiling.
-- Usage: lua mix.lua SEED ROUNDS
local state = tonumber(arg[1])
local function random(n)
  state = state * 48271 % 2147483647
  return state % n
end

local function word()
  local letters = {}
  for i = 1, 3 + random(7) do letters[i] = string.char(97 + random(26)) end
  return table.concat(letters)
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function expression(depth)
  if depth == 0 then return random(3) == 0 and "n" or tostring(random(100)) end
  local operator = ({ "+", "-", "*", "|", "~" })[1 + random(5)]
  return ("(%s %s %s)"):format(expression(depth - 1), operator, expression(random(depth)))
end

local function words_of(text)
  return coroutine.wrap(function()
    for found in text:gmatch("%a+") do coroutine.yield(found) end
  end)
end

local total = 0
for _ = 1, tonumber(arg[2]) do
  local rows, names, seen, sum = {}, {}, {}, vector(0, 0)
  for i = 1, 300 do rows[i] = { name = word(), at = vector(random(1000) / 8, random(50)) } end
  table.sort(rows, function(a, b)
    return a.at.y < b.at.y or a.at.y == b.at.y and a.name < b.name
  end)
  for i, row in ipairs(rows) do
    names[i], sum = row.name, sum + row.at
  end
  local text = table.concat(names, " "):gsub("([aeiou])(%a)", "%2%1")
  for found in words_of(text) do
    local key = found:sub(1, 2):upper()
    seen[key] = (seen[key] or 0) + 1
  end
  for key, count in pairs(seen) do total = total + key:byte() * count end
  for i = 1, 20 do
    local compiled = load("local n = ... return " .. expression(5))
    total = total + select(2, pcall(compiled, i)) % 1000
  end
  total = total + math.floor(sum:length())
end
print(total)
