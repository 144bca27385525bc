#include "fmt_records.hpp"

#include <fmt/printf.h>
#include <fmt/ranges.h>

namespace
{

struct TableWriter : Writer {
    void write(fmt::memory_buffer &out, const Record &record) override
    {
        fmt::format_to(fmt::appender(out), "| {:>12} | {:<+6} | {:10.2f} | {:*^{}} | {:5} |\n",
                       record.id, record.quantity, record.price, record.name, 14, record.is_active);
    }
};

struct LogWriter : Writer {
    void write(fmt::memory_buffer &out, const Record &record) override
    {
        fmt::format_to(fmt::appender(out), "id={:#x} name={:?} price={} ratio={} history=[{}]\n",
                       record.id, record.name, record.price, record.ratio,
                       fmt::join(record.history, ", "));
        if (record.quantity < 0)
            fmt::format_to(fmt::appender(out), "  deficit {1:e} of {0:.3}\n", record.name,
                           record.price * record.quantity);
    }
};

struct PrintfWriter : Writer {
    void write(fmt::memory_buffer &out, const Record &record) override
    {
        out.append(fmt::sprintf("%08llu;%-5d;%g;%s\n", record.id, record.quantity, record.price,
                                record.name));
    }
};

} // namespace

std::vector<std::unique_ptr<Writer>> makeWriters()
{
    std::vector<std::unique_ptr<Writer>> writers;
    writers.push_back(std::make_unique<TableWriter>());
    writers.push_back(std::make_unique<LogWriter>());
    writers.push_back(std::make_unique<PrintfWriter>());
    return writers;
}
