// Writers of generated records, behind a virtual call and spread over modules.
#include <fmt/format.h>
#include <memory>
#include <string>
#include <vector>

struct Record {
    unsigned long long id;
    int quantity;
    double price;
    float ratio;
    bool is_active;
    std::string name;
    std::vector<int> history;
};

struct Writer {
    virtual ~Writer() = default;
    virtual void write(fmt::memory_buffer &out, const Record &record) = 0;
};

std::vector<std::unique_ptr<Writer>> makeWriters();
