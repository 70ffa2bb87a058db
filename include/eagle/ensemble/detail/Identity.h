// All that a run's bits depend on, by name, so that ranks and checkpoints can tell where they differ.
#pragma once

#include <eagle/core/Error.h>

#include <map>

namespace eagle::detail {

/// No name has ": " in it, and no name or value a line's end.
struct Identity {
    std::map<std::string, std::string> values;

    template <class... Parts> void set(const std::string& name, const Parts&... value) {
        values[name] = text(value...);
    }

    /// For a user's text, which may have any bytes.
    void setQuoted(const std::string& name, std::string_view value) {
        std::string escaped;
        for (const char c : value) {
            const std::size_t special = std::string_view("\\\n\r\0", 4).find(c);
            escaped += special == std::string_view::npos ? std::string{c} : std::string{'\\', "\\nr0"[special]};
        }
        set(name, '"', escaped, '"');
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

}  // namespace eagle::detail
