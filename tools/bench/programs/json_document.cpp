#include "json_stages.hpp"

#include <random>

using nlohmann::json;

static std::string word(std::mt19937 &random)
{
    std::string text;
    for (unsigned n = 3 + random() % 18; n > 0; n--)
        text += random() % 60 ? char('a' + random() % 26) : '\n';
    return text;
}

static json grow(std::mt19937 &random, int depth)
{
    unsigned pick = depth < 2 ? 8 + random() % 3 : random() % (depth < 5 ? 11 : 8);
    if (pick < 3)
        return word(random);
    if (pick < 6)
        return random() % 100000;
    if (pick == 6)
        return double(random() % 100000) / 64;
    if (pick == 7)
        return random() % 2 == 0;
    json parent = pick == 8 ? json::array() : json::object();
    for (unsigned n = 6 + random() % 5; n > 0; n--)
        if (parent.is_array())
            parent.push_back(grow(random, depth + 1));
        else
            parent[word(random)] = grow(random, depth + 1);
    return parent;
}

std::string makeDocument(unsigned seed)
{
    std::mt19937 random(seed);
    return grow(random, 0).dump(seed % 2 ? 2 : -1);
}

size_t walk(const json &value, Stage &stage)
{
    if (!value.is_structured())
        return stage.visit(value);
    size_t total = 0;
    for (const json &child : value)
        total += walk(child, stage);
    return total;
}
