// A column to which each sample appends any number of rows.
#pragma once

#include <eagle/records/detail/RecordStore.h>
#include <eagle/records/detail/Views.h>

namespace eagle {

/// The rows of sample i are `values[offsets[i]]` up to before `values[offsets[i + 1]]`.
template <class T> struct HostRecords {
    std::vector<T> values;
    std::vector<std::uint64_t> offsets;
};

/// A cheap shared handle. Each call, and each replay, starts it afresh. The rows then stand in the order of their
/// samples, and each sample's in the order in which it added them.
///
/// If they do not fit in the capacity, none is kept, and the call has an error that says how many there were.
template <class T> class Records {
    using Part = aether::detail::Component<T>;

public:
    using value_type = T;

    /// `capacity` is the room for the rows of all samples together.
    Records(const Device& device, std::size_t samples, std::size_t capacity)
        : column_(std::make_shared<const detail::RecordStore>(
              "Records", device, samples, capacity,
              detail::RowFormat::plain(sizeof(Part), aether::detail::componentCount<T>))) {}

    /// The number of samples.
    std::size_t size() const { return column_->samples; }
    std::size_t capacity() const { return column_->capacity; }
    const Device& device() const { return column_->device(); }

    /// The number of rows.
    Scalar<std::uint64_t> count() const { return detail::Handles::wrap<Scalar<std::uint64_t>>(column_->count()); }

    /// It has `capacity()` elements, and the rows come first. With `only(records)`, a call covers just those.
    Array<T> values() const { return detail::Handles::wrap<Array<T>>(column_->fields[0]); }

    /// Where each sample's rows start, and then their count.
    Array<std::uint64_t> offsets() const { return detail::Handles::wrap<Array<std::uint64_t>>(column_->offsets); }

    /// Waits for the device's work so far, and throws if any of it failed.
    HostRecords<T> download() const {
        const std::uint64_t rows = column_->rowCount("Records::download");
        return {detail::downloadRows<T>(column_->fields[0], rows), offsets().download()};
    }

private:
    friend struct detail::Handles;

    detail::Shared<const detail::RecordStore> column_;
};

/// Restricts a call over `records.values()` to the rows that there are when it runs.
template <class T> detail::Only only(const Records<T>& records) { return detail::Handles::column(records).only(); }

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

template <class T> RecordsView<T> viewOf(Binder& binder, const Records<T>& records) {
    const std::string owner = binder.next();
    binder.scanForAddressesIn<T>();
    return {{Handles::column(records).bind(binder, owner, binder.origin(), ownOrderKernel<T>())}, records.size()};
}

}  // namespace eagle::detail::inline EAGLE_ABI
