// Parses, converts and walks generated documents: json_main SEED ROUNDS
#include "json_stages.hpp"

#include <cstdio>

using nlohmann::json;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    auto stages = makeStages();
    size_t total = 0;
    for (int round = 0; round < std::atoi(argv[2]); round++) {
        std::string text = makeDocument(unsigned(std::atoi(argv[1]) + round));
        total += json::accept(text);
        json document = json::parse(text);
        total += json::from_cbor(json::to_cbor(document)) == document;
        for (auto &stage : stages)
            total += walk(document, *stage);
    }
    std::printf("%zu\n", total);
}
