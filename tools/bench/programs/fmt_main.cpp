// Formats generated records as a table, a log and CSV: fmt_main SEED RECORDS
#include "fmt_records.hpp"

#include <cstdlib>
#include <random>

static Record makeRecord(std::mt19937_64 &generator)
{
    static const char *const words[] = {"bolt", "washer", "écrou", "螺丝", "pipe 3/4\"", "gasket"};
    Record record;
    record.id = generator() >> (generator() % 40 + 20);
    record.quantity = int(generator() % 1000) - 100;
    record.price = double(generator() % 10000000) / double(1 + generator() % 1000);
    record.ratio = float(generator() % 1000) / 997;
    record.is_active = generator() % 4 != 0;
    const char *word = words[generator() % std::size(words)];
    record.name = fmt::format("{}-{}", word, generator() % 500);
    record.history.resize(generator() % 6);
    for (int &change : record.history)
        change = int(generator() % 20000) - 5000;
    return record;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    std::mt19937_64 generator(std::strtoull(argv[1], nullptr, 10));
    auto writers = makeWriters();
    size_t checksum = 0;
    for (int remaining = std::atoi(argv[2]); remaining > 0; remaining--) {
        const Record record = makeRecord(generator);
        fmt::memory_buffer out;
        for (auto &writer : writers)
            writer->write(out, record);
        checksum = checksum * 31 + std::hash<std::string_view>()({out.data(), out.size()});
    }
    fmt::print("{}\n", checksum);
}
