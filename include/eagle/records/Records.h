// A column to which each sample appends any number of rows.
#pragma once

#include <eagle/records/detail/RecordStore.h>
#include <eagle/records/detail/Views.h>

namespace eagle {

/// Records on the host. The rows of sample i are `values[offsets[i]]` up to before `values[offsets[i + 1]]`.
template <class T> struct HostRecords {
    std::vector<T> values;               ///< Just the rows that were added.
    std::vector<std::uint64_t> offsets;  ///< Where each sample's rows start, and then their count.
};

/// A column to which each sample appends any number of rows, each a number, a Vec or a plain struct. It is a cheap
/// shared handle. Each call, and each replay, starts it afresh. The rows then stand in the order of their samples, and
/// each sample's in the order in which it added them. A sample that the call does not cover has none.
///
/// If they do not fit in the capacity, none is kept. The call runs to its end and updates its other columns, and then
/// has an error that says how many rows there were. A call cannot read the records that it fills.
///
/// Records take about twice a row's size and 8 more bytes for each row of their capacity, and 8 bytes for each sample.
/// On a CPU they also have memory for each thread, so set the number of threads before making them: a call on more
/// threads is refused.
template <class T> class Records {
    using Part = aether::detail::Component<T>;

public:
    /// The type of a row.
    using value_type = T;

    /// `capacity` is the room for the rows of all samples together. Throws if either number is beyond 4,294,967,294.
    Records(const Device& device, std::size_t samples, std::size_t capacity)
        : column_(std::make_shared<const detail::RecordStore>(
              "Records", device, samples, capacity,
              detail::RowFormat::plain(sizeof(Part), aether::detail::componentCount<T>))) {}

    /// The number of samples.
    std::size_t size() const { return column_->samples; }
    /// How many rows there is room for.
    std::size_t capacity() const { return column_->capacity; }
    /// The device that holds the rows.
    const Device& device() const { return column_->device(); }

    /// The number of rows.
    Scalar<std::uint64_t> count() const { return detail::Handles::wrap<Scalar<std::uint64_t>>(column_->count()); }

    /// The array of rows. It has `capacity()` elements, and the rows come first. With `only(records)`, a call covers
    /// just those.
    Array<T> values() const { return detail::Handles::wrap<Array<T>>(column_->fields[0]); }

    /// Where each sample's rows start, and then their count.
    Array<std::uint64_t> offsets() const { return detail::Handles::wrap<Array<std::uint64_t>>(column_->offsets); }

    /// Returns the rows and their offsets. Waits for the device's work so far, and throws if any of it failed.
    HostRecords<T> download() const {
        const std::uint64_t rows = column_->rowCount("Records::download");
        return {detail::downloadRows<T>(column_->fields[0], rows), offsets().download()};
    }

private:
    friend struct detail::Handles;

    detail::Shared<const detail::RecordStore> column_;
};

/// Restricts a call over `records.values()` to the rows that there are when it runs. Such a call is not limited by a
/// pipeline's logical size, and takes a Tally only through `batchedBy`.
template <class T> detail::Only only(const Records<T>& records) { return detail::Handles::column(records).only(); }

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

template <class T> RecordsView<T> viewOf(Binder& binder, const Records<T>& records) {
    const std::string owner = binder.next();
    binder.scanForAddressesIn<T>();
    return {{Handles::column(records).bind(binder, owner, binder.origin(), ownOrderKernel<T>())}, records.size()};
}

}  // namespace eagle::detail::inline EAGLE_ABI
