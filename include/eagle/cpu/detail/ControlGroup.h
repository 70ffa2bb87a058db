// Reads the limits that a container or a batch system has put on this process, from cgroups of version 1 or 2.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>

namespace eagle::cpu::detail {

class ControlGroup {
public:
    struct Limit {
        double value = std::numeric_limits<double>::infinity();
        std::string folder;  ///< of the group that sets it
    };

    /// `root` comes before every path.
    explicit ControlGroup(const char* root = "") : root_(root) {}

    /// How many cores' worth of time the process may use.
    Limit cores() const {
        return least("cpu", [](const std::string& folder) {
            const std::string both = read(folder + "/cpu.max");
            if (!both.empty()) return number(field(both, 0)) / number(field(both, 1));
            return number(read(folder + "/cpu.cfs_quota_us")) / number(read(folder + "/cpu.cfs_period_us"));
        });
    }

    Limit bytes() const {
        return least("memory", [](const std::string& folder) {
            return number(read(folder + "/memory.max") + read(folder + "/memory.limit_in_bytes"));
        });
    }

private:
    static constexpr std::size_t none = std::string::npos;

    /// A group is bound by its parents' limits too. A limit that is not above 0, or not a number, means that there is
    /// none.
    [[gnu::noinline, gnu::cold]] Limit least(const char* controller, double (*limitIn)(const std::string&)) const {
        Limit limit;
        const std::string mounts = read(root_ + "/proc/self/mountinfo");
        for (std::size_t at = mounts.find(" - cgroup"); at != none; at = mounts.find(" - cgroup", at + 1)) {
            const std::string line = field(mounts.substr(mounts.rfind('\n', at) + 1), 0, '\n');
            const std::string system = line.substr(line.find(" - ") + 3);
            const bool unified = field(system, 0) == "cgroup2";
            if (!unified && !lists(field(system, 2), controller)) continue;

            // A container may see only its own part of the tree, at the mount point.
            const std::string top = field(line, 3) == "/" ? "" : field(line, 3);
            std::string path = ownPath(unified ? "" : controller) + '/';
            const bool isInside = path.starts_with(top + '/') && !path.starts_with("/..");
            path = isInside ? path.substr(top.size()) : "/";
            const std::string mountPoint = root_ + field(line, 4);
            while (!path.empty()) {
                path.resize(path.rfind('/'));
                const std::string folder = mountPoint + path;
                if (const double value = limitIn(folder); value > 0 && value < limit.value) limit = {value, folder};
            }
        }
        return limit;
    }

    std::string ownPath(const char* controller) const {
        const std::string groups = read(root_ + "/proc/self/cgroup");
        for (int k = 0;; ++k) {
            const std::string line = field(groups, k, '\n');
            if (line.find('/') == none) return "";
            if (lists(field(line, 1, ':'), controller)) return line.substr(line.find('/'));
        }
    }

    static bool lists(const std::string& list, const std::string& word) {
        return (',' + list + ',').find(',' + word + ',') != none;
    }

    static std::string field(const std::string& text, int index, char separator = ' ') {
        std::size_t begin = 0;
        for (; index > 0; --index) {
            begin = text.find(separator, begin);
            if (begin++ == none) return "";
        }
        return text.substr(begin, text.find(separator, begin) - begin);
    }

    static double number(const std::string& text) {
        const long long whole = std::strtoll(text.c_str(), nullptr, 10);
        return whole > 0 ? static_cast<double>(whole) : std::numeric_limits<double>::quiet_NaN();
    }

    static std::string read(const std::string& path) {
        std::string text;
        if (std::FILE* const file = std::fopen(path.c_str(), "re")) {
            for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) text += static_cast<char>(c);
            std::fclose(file);
        }
        return text;
    }

    std::string root_;
};

}  // namespace eagle::cpu::detail
