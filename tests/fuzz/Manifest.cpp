// Any bytes are refused with an Error, or read as a manifest that can be written and read again.
#include <eagle/core/Error.h>
#include <eagle/plugin/detail/Manifest.h>

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    using namespace eagle::plugin::detail;
    Manifest manifest;
    try {
        manifest = parseManifest({reinterpret_cast<const char*>(bytes), size}, "input");
    } catch (const eagle::Error&) {
        return 0;
    }
    const std::string json = toJson(manifest);
    if (toJson(parseManifest(json, "copy")) != json) std::abort();
    return 0;
}
