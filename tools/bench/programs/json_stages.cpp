#include "json_stages.hpp"

#include <map>

using nlohmann::json;

struct CountWords : Stage {
    std::map<std::string, size_t> seen;
    size_t visit(const json &value) override
    {
        return value.is_string() ? ++seen[value.get<std::string>().substr(0, 2)] : 0;
    }
};

struct SumNumbers : Stage {
    size_t visit(const json &value) override
    {
        return value.is_number() ? size_t(value.get<double>()) : 1;
    }
};

std::vector<std::unique_ptr<Stage>> makeStages()
{
    std::vector<std::unique_ptr<Stage>> stages;
    stages.push_back(std::make_unique<CountWords>());
    for (int i = 0; i < 6; i++)
        stages.push_back(std::make_unique<SumNumbers>());
    return stages;
}
