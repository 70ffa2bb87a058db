// What bodies and raw kernels see of a Scanner.
#pragma once

#include <eagle/data/detail/Samples.h>
#include <eagle/data/detail/Views.h>

namespace eagle::filtering {

/// What bodies and your own kernels see of a Scanner. It is trivially copyable. It reads the device's memory, so it
/// shows the latest run, and is valid while its Scanner lives.
class RefScanner {
public:
    /// Refers to no Scanner, and must be assigned before use.
    RefScanner() = default;

    /// How many samples are active.
    EAGLE_HD stl::uint32_t count() const { return *active_.listed; }

    /// How many samples there are.
    EAGLE_HD stl::size_t size() const { return active_.length; }

    /// The index of the k-th active sample, for k below count(). k is not checked.
    EAGLE_HD stl::uint32_t operator[](stl::size_t k) const { return active_.indices[k]; }

    /// How many active samples come before this one. It searches, unless the Scanner keeps positions.
    EAGLE_HD stl::uint32_t position(stl::size_t sample) const {
        if (positions_ == nullptr) return static_cast<stl::uint32_t>(active_.countBelow(sample));
        const stl::uint32_t all = count();  // beyond a logical size, the stored positions are those of an earlier run
        return all == 0 || sample > (*this)[all - 1] ? all : positions_[sample];
    }

private:
    friend class Scanner;

    EAGLE_HD RefScanner(const detail::Samples& active, const stl::uint32_t* positions)
        : active_(active), positions_(positions) {}

    detail::Samples active_;
    const stl::uint32_t* positions_ = nullptr;
};

}  // namespace eagle::filtering

namespace eagle::detail {

/// A Scanner as a column. Its element has no SIMD form, so the body sees one sample at a time.
struct ScannerView : UniformView<filtering::RefScanner> {
    Element scanner;

    template <int W> EAGLE_INLINE const Element& argument(Stateless) const { return scanner; }
};

}  // namespace eagle::detail
