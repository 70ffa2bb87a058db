// Any bytes are refused with an Error, or read as a table that can be passed through. A .npy copy has as many rows.
#include <eagle/io.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace {

using namespace eagle::io;

template <class Action> bool succeeds(const Action& action) {
    try {
        action();
        return true;
    } catch (const eagle::Error&) {
        return false;
    }
}

void passThrough(TableReader& table, const std::string& path, Format format, unsigned type, std::size_t& rows) {
    std::vector<Field> fields(table.header().size());
    for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = table.field(k);
    TableWriter copy(path, fields, format);
    for (; table.next(); ++rows) {
        double value = 0;
        succeeds([&] { table.number(rows % fields.size(), static_cast<eagle::NumberType>(type), &value); });
        for (std::size_t k = 0; k < fields.size(); ++k) copy.copy(table.cell(k));
        copy.endRow();
    }
    copy.commit();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    static const std::string input = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
    static const std::string output = "/dev/shm/eagle-fuzz-" + std::to_string(getpid());
    std::ofstream(input, std::ios::binary).write(reinterpret_cast<const char*>(bytes), size);

    // The length chooses what to ask for.
    const Format format = size % 2 == 0 ? Format::Csv : Format::Npy;
    const std::vector<std::string> required(size % 3 == 0 ? 1 : 0, "x");
    std::size_t rows = 0;
    const bool copied = succeeds([&] {
        TableReader table(input, required);
        passThrough(table, output, format, size % eagle::detail::numberTypeNames.size(), rows);
    });
    if (copied && format == Format::Npy) {
        for (TableReader copy(output); copy.next();) --rows;
        if (rows != 0) std::abort();
    }
    unlink(output.c_str());
    return 0;
}
