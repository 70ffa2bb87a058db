// All that a run's bits depend on, by name, so that ranks and checkpoints can tell where they differ.
#pragma once

#include <eagle/data/detail/OnGpu.h>
#include <eagle/ensemble/detail/Meeting.h>

#include <map>

namespace eagle::detail {

/// No name has ": " in it, and no name or value a line's end.
struct Identity {
    std::map<std::string, std::string> values;

    template <class... Parts> void set(const std::string& name, const Parts&... value) {
        values[name] = text(value...);
    }

    /// A line of "name: value" for each.
    std::string lines() const {
        std::string all;
        for (const auto& [name, value] : values) all += text(name, ": ", value, '\n');
        return all;
    }

    static Identity from(std::string_view lines) {
        Identity identity;
        std::istringstream stream{std::string(lines)};
        for (std::string line; std::getline(stream, line);) {
            const std::size_t colon = line.find(": ");
            if (colon != std::string::npos) identity.values[line.substr(0, colon)] = line.substr(colon + 2);
        }
        return identity;
    }

    /// As in "the seed is 1 here, but 2 there"; empty if the two agree.
    std::string differences(std::string_view here, const Identity& other, std::string_view there) const {
        std::map<std::string, std::string> names = values;
        names.insert(other.values.begin(), other.values.end());
        std::string all;
        for (const auto& [name, unused] : names) {
            if (valueOf(name) == other.valueOf(name)) continue;
            all += text(all.empty() ? "" : "; ", name, " is ", valueOf(name), ' ', here, ", but ", other.valueOf(name),
                        ' ', there);
        }
        return all;
    }

    std::string valueOf(const std::string& name) const { return values.contains(name) ? values.at(name) : "not given"; }
};

/// As the compiler spells it. Unlike typeid, this is allowed under -fno-rtti.
template <class T> auto spellingOf() {
    const std::string_view function = __PRETTY_FUNCTION__;  // it ends in "T = float]"
    const std::size_t start = function.find("T = ") + 4;
    return function.substr(start, function.size() - 1 - start);
}

/// Devices of one kind give the same bits.
inline std::string kindOf(const Device& device) {
    if (!device.isCuda()) return "a CPU";
    const int architecture = architectureOf(device);
    return text("a GPU of compute capability ", architecture / 10, '.', architecture % 10);
}

/// Every rank takes the step, and all throw if any does, or if they differ in what it returns.
inline void agree(const char* operation, Post& post, const std::function<Identity()>& step) {
    Identity own;
    Meeting meeting(post, [&](int rank, const Blocks& report) {
        const std::string differences =
            own.differences("on rank 0", Identity::from(report[0].text()), text("on rank ", rank));
        if (!differences.empty()) fail(operation, "the ranks would not give the same results: ", differences);
    });
    meeting.attempt([&] { own = step(); });
    meeting.close([&] { return Blocks{Block::of(own.lines())}; }, [] { return Blocks{}; });
}

}  // namespace eagle::detail
