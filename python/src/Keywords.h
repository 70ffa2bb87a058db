// A call's keyword arguments: the device that they decide, the key of their types, and their bindings for a plugin.
// The library checks those bindings, as it does any.
#pragma once

#include "CallerArrays.h"
#include "Program.h"

namespace eagle::python {

class Keywords {
public:
    /// With `fresh`, the arrays that are written are copies which nothing else has seen, so even JAX's may be.
    Keywords(const char* operation, const nb::dict& values, bool fresh);

    std::vector<Keyword> all;
    CallerArrays arrays;                    // those that have been bound
    std::optional<std::size_t> onlyLength;  // of the flags that `only` was made from

    int gpu() const { return gpu_.value_or(theCpu); }
    void requireDevice(int device, const std::string& owner);

    /// Equal for calls that the same code serves. A call that `requireSampleAxes` refuses has one that no other has.
    std::string signature() const;

    /// A plugin's declaration settles each array's axis, so only calls without one need this.
    void requireSampleAxes() const;

    /// Those of the libraries of all its arrays on a GPU.
    Streams currentStreams() const;

    /// That of the first array on the call's device, or None.
    nb::object library() const;

    /// The rows of the records whose fields are among the columns, if there are any.
    std::optional<detail::Only> rowsOfFields() const;

    const Keyword* find(std::string_view name) const;

    /// Binds the program's constants, and each of its columns that was given. The plugin itself says which it misses.
    plugin::Bindings bind(const Program& program, std::uint64_t firstSample, bool starts = false);
    plugin::detail::Bound bound(const Keyword& each, bool written, std::uint64_t firstSample = 0,
                                const plugin::Column* column = nullptr);

    /// Raises the library's refusal of a column in Python's words.
    [[noreturn]] void explain(const ColumnError& error) const;

private:
    bool isAmbiguous(const Keyword& each) const;
    std::optional<std::size_t> commonLength(const std::function<bool(const Keyword&)>& counts) const;

    const char* operation_;
    bool fresh_;
    std::optional<int> gpu_;
    std::string gpuOwner_;
    std::optional<std::size_t> length_;  // for the objects that take theirs from their first call
};

}  // namespace eagle::python
