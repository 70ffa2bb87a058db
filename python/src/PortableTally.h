// A tally whose deposits can be taken to another device or process, and added to those of others.
#pragma once

#include <eagle/ensemble/detail/TallySum.h>

#include "Common.h"

namespace eagle::python {

class PortableTally : public Tally {
public:
    /// The exact sums, and the census of the samples that made them. Neither depends on the device.
    using Deposits = std::tuple<nb::bytes, nb::bytes>;

    /// It starts as the sum of `parts`, which come from tallies of the same settings.
    PortableTally(const detail::TallySum& empty, const std::vector<Deposits>& parts) : Tally(empty.tally), sum_(empty) {
        if (parts.empty()) return;
        for (const auto& [sums, samples] : parts) sum_.add(blockOf(sums));
        sum_.settle(0);
        for (const auto& [sums, samples] : parts) {
            census().add(blockOf(samples).as<const detail::TallyCensus::Change>());
        }
    }

    /// It waits for the device.
    Deposits deposits(const char* operation) const {
        detail::columnOf(*this).buffer.announceRead(operation);
        const detail::Block sums = [&] {
            const nb::gil_scoped_release released;
            return sum_.list();
        }();
        return {bytesOf(sums), bytesOf(detail::Block::of(census().changes()))};
    }

private:
    static detail::Block blockOf(const nb::bytes& bytes) {
        return detail::Block::of(std::string_view(bytes.c_str(), bytes.size()));
    }

    static nb::bytes bytesOf(const detail::Block& block) { return nb::bytes(block.data(), block.size); }

    detail::TallyCensus& census() const { return *detail::columnOf(*this).census; }

    detail::TallySum sum_;
};

}  // namespace eagle::python
