// Runs the compilers on a plugin's source, side by side, in a folder of their own.
#pragma once

#include <eagle/plugin/detail/Build.h>
#include <sys/types.h>

namespace eagle::plugin::detail {

/// A new folder, whose name starts with the prefix. It is removed with all that it then holds.
class Scratch : eagle::detail::Pinned {
public:
    explicit Scratch(const std::filesystem::path& prefix);
    ~Scratch();

    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

class Compilers : eagle::detail::Pinned {
public:
    Compilers(Toolchain toolchain, std::filesystem::path source);
    ~Compilers();

    // Each starts a compiler, and returns the path of the file that it will write.
    std::filesystem::path startCpu(std::string_view variant, const std::vector<std::string>& extraFlags = {});
    std::filesystem::path startGpu(std::vector<int> architectures, std::uint64_t signature);

    /// Waits for all. Returns what they printed, or throws with the words of the first that failed.
    std::string finish();

private:
    struct Process {
        pid_t id;
        std::string program;
        std::filesystem::path log;
    };

    void start(const std::vector<std::string>& command);
    std::filesystem::path writeGpuSource() const;

    Toolchain toolchain_;
    std::filesystem::path source_;
    Scratch scratch_;
    std::vector<Process> running_;
};

}  // namespace eagle::plugin::detail
