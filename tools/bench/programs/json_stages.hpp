// A pipeline of stages behind a virtual call, spread over modules.
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

struct Stage {
    virtual ~Stage() = default;
    virtual size_t visit(const nlohmann::json &value) = 0;
};

std::vector<std::unique_ptr<Stage>> makeStages();
size_t walk(const nlohmann::json &value, Stage &stage);
std::string makeDocument(unsigned seed);
