// eagle info and eagle inspect.
#include <eagle/data/Device.h>
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Manifest.h>

#include <iomanip>

#include "Setup.h"

namespace eagle::command {
namespace {

/// What a user must know to supply a column.
std::string remarkOn(const plugin::Column& column) {
    const Feed feed = feedOf(column);
    if (feed == Feed::Tally) return text(column.bins, " bins; --tally ", column.name, "=FILE");
    if (feed == Feed::Records) return text("--records ", column.name, "=FILE");
    if (feed == Feed::Stack) return text("a depth of ", column.depth, "; --stack ", column.name, "=DEPTH");
    if (plugin::detail::traitsOf(column).isIndexed)
        return text(column.name, "0 to ", column.name, column.components - 1);
    if (feed == Feed::Table) return text("needs --table ", column.name, "=FILE");
    if (feed != Feed::Set) return column.components > 0 ? joined(column.headings()) : "";
    if (column.defaultValue.empty()) return text("needs --set ", column.name, "=VALUE");
    std::vector<std::string> values;
    values.reserve(column.defaultValue.size());
    for (const long double number : column.defaultValue) values.push_back(spelled(number, column.type));
    return "default " + joined(values, ",");
}

}  // namespace

int perform(const InfoRequest& /*request*/) {
    const std::vector<std::string> variants = plugin::detail::runnableCpuVariants();
    const int gpus = detail::ThisFile::gpuCount();
    const std::string& widest = variants.back();
    const int doubles = 2 << (static_cast<int>(widest != "baseline") + static_cast<int>(widest == "avx512"));
    std::cout << "version: " EAGLE_VERSION "\n"
              << "plugin schema: " << plugin::detail::schemaVersion << '\n'
              << "threads: " << cpu::detail::defaultThreads() << '\n'
              << "SIMD width: " << doubles << " doubles or " << 2 * doubles << " floats (" << widest << ")\n"
              << "CPU variants: " << joined(variants) << '\n'
              << "MPI: " << (EAGLE_MPI ? "yes" : "no") << '\n'
              << "devices:\n  " << Device::cpu().description() << '\n';
    for (int gpu = 0; gpu < gpus; ++gpu) {
        try {
            const Device device = Device::cuda(gpu);
            std::cout << "  " << device.description() << ", " << (detail::backendOf(device).capacity() >> 20)
                      << " MiB\n";
        } catch (const Error& error) {
            std::cout << "  cuda:" << gpu << " cannot be used: " << error.what() << '\n';
        }
    }
    if (gpus == 0) std::cout << (EAGLE_CUDA ? "  no GPU was found\n" : "  no GPU: built without CUDA\n");
    return 0;
}

int perform(const InspectRequest& request) {
    const plugin::detail::Manifest manifest = plugin::detail::readFolder(request.plugin).manifest;
    const plugin::Description& description = manifest.description;
    const auto shown = [](std::string words) {  // as they come from a file
        std::ranges::replace_if(words, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
        return words;
    };
    std::cout << "kind: " << name(description.kind) << '\n';
    if (description.kind == plugin::Kind::Ode) {
        std::cout << "method: " << shown(description.method) << (description.adaptive ? ", adaptive" : ", fixed step")
                  << "\noptions for --set: " << joined(odeOptionsOf(description)) << '\n';
        for (const plugin::Column& log : recordsOf(description)) std::cout << "a log: " << remarkOn(log) << '\n';
    }
    std::cout << "starting body: " << (description.hasStart ? "yes, for --samples N" : "no") << '\n'
              << "built with: EAGLE " << shown(manifest.builtWith) << ", schema " << manifest.schema << ", ABI "
              << manifest.abi << "\ncolumns:\n"
              << std::left;
    for (const plugin::Column& column : description.columns) {
        if (plugin::detail::isCheck(column)) continue;
        const std::string type =
            text(name(column.type), column.components > 0 ? text('[', column.components, ']') : "");
        std::cout << "  " << std::setw(16) << column.name << ' ' << std::setw(10) << name(column.role);
        const std::string remark = remarkOn(column);
        std::cout << std::setw(remark.empty() ? 0 : 13) << type << (remark.empty() ? "" : " ") << remark << '\n';
    }
    std::cout << "files, each intact:\n";
    for (const plugin::detail::File& file : manifest.files) {
        std::cout << "  " << std::setw(26) << shown(file.path) << ' '
                  << shown(file.target == "cpu" ? text("cpu, ", file.architecture, ' ', file.variant) : file.target)
                  << ", " << file.size << " bytes\n";
    }
    return 0;
}

}  // namespace eagle::command
