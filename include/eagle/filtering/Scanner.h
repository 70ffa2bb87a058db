// Finds the active samples from their flags, and keeps the list on the device.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/filtering/RefScanner.h>
#include <eagle/filtering/detail/Compact.h>

namespace eagle::detail {
struct ScannerAccess;
}

namespace eagle::filtering {

/// What a Scanner keeps beyond its list.
struct ScannerOptions {
    /// Whether each run also stores each sample's packed position, at four bytes a sample.
    bool positions = false;
};

/// Turns flags into the ascending list of the active samples, which stays on the device. It is a cheap shared handle,
/// for one thread at a time.
///
/// Any use of its results throws until it has run. A recorded use is checked at the launch: the Scanner must have run
/// by then, or run earlier in the replay.
///
/// As a column, it gives the body a `const RefScanner&`. Such a body sees one sample at a time, and a pipeline orders
/// it after the Scanner's run.
class Scanner {
public:
    /// Makes a Scanner for `size` samples, and throws if they are more than 4,294,967,295. It takes four bytes a sample
    /// for its list, and an eighth of a byte of scratch.
    Scanner(const Device& device, std::size_t size, ScannerOptions options = {})
        : indices_(result<Array<std::uint32_t>>(device, checked(size))),
          positions_(result<Array<std::uint32_t>>(device, options.positions ? size : 0)),
          bitmap_(device, detail::compaction::bitmapWords(size)),
          counts_(device, detail::compaction::countWords(size)),
          count_(result<Scalar<std::uint32_t>>(device, 1)) {}

    /// The number of samples, active or not.
    std::size_t size() const { return indices_.size(); }
    /// The device that holds the list.
    const Device& device() const { return indices_.device(); }

    /// Lists the samples whose flag is not zero. A flag is one byte, at any address. Under a pipeline's logical size m,
    /// it looks at the first m flags, and writes the first m positions. Throws unless there are size() flags.
    template <class Flag, class File = detail::ThisFile>
    void run(const Target& target, const Array<Flag>& flags) const {
        static_assert(sizeof(Flag) == 1 && !aether::detail::isVec<Flag>,
                      "a flag is one byte, such as a bool or a std::uint8_t: fill such a column with forEach");
        submit<File>(target, flags, {});
    }

    /// The same for `in(flags)`.
    template <class Flag, class File = detail::ThisFile>
    void run(const Target& target, const detail::InColumn<Flag>& flags) const {
        run<Flag, File>(target, flags.array);
    }

    /// Runs on flags from the host, now: a std::vector, a std::span, a list in braces. Throws unless there are size()
    /// of them.
    template <class Flags = std::initializer_list<std::uint8_t>, class File = detail::ThisFile>
    void upload(const Flags& flags) const {
        checkFlags("Scanner::upload", std::size(flags));
        std::vector<std::uint8_t> bytes(size());
        std::transform(std::begin(flags), std::end(flags), bytes.begin(),
                       [](auto flag) { return static_cast<bool>(flag); });
        run<std::uint8_t, File>(device(), Array<std::uint8_t>(device(), bytes));
    }

    /// The indices of the active samples. Waits for the device's work so far, and throws if any of it failed.
    std::vector<std::uint32_t> download() const {
        detail::Handles::buffer(count_).announceRead("Scanner::download");
        std::vector<std::uint32_t> active(std::min<std::size_t>(count_.download(), size()));
        detail::backendOf(device()).download("Scanner::download", active.data(), indices_.data(),
                                             active.size() * sizeof(std::uint32_t));
        return active;
    }

    /// How many samples are active. Like the two arrays below, it is the Scanner's own, and only to be read.
    const Scalar<std::uint32_t>& count() const { return count_; }

    /// The first count() of these are the active samples, in ascending order.
    const Array<std::uint32_t>& indices() const { return indices_; }

    /// For each sample, how many active ones come before it. Throws unless ScannerOptions::positions was set.
    const Array<std::uint32_t>& positions() const {
        if (positions_.size() != size()) {
            detail::fail("Scanner::positions", "this Scanner keeps none; make it with {.positions = true}");
        }
        return positions_;
    }

    /// A view of the list, for a kernel of your own. It is not checked that the Scanner has run: until then, the view
    /// shows no active samples.
    RefScanner ref() const { return {{size(), nullptr, indices_.data(), count_.data()}, positions_.data()}; }

private:
    friend struct detail::ScannerAccess;

    template <class File, class Flag>
    void submit(const Target& target, const Array<Flag>& flags, detail::KernelHandle kernel) const {
        detail::Binder binder("Scanner::run", target);
        checkFlags(binder.operation.name, flags.size());
        detail::viewOf(binder, in(flags));
        declare(binder, true);
        binder.operation.unrunScanners.clear();
        if (!*hasRun_) binder.operation.runsScanner = hasRun_;
        binder.own("the scanner", detail::Handles::buffer(bitmap_), true);
        binder.own("the scanner", detail::Handles::buffer(counts_), true);
        detail::compaction::submit<File>(binder,
                                         {reinterpret_cast<const std::uint8_t*>(flags.data()),
                                          {},
                                          bitmap_.data(),
                                          counts_.data(),
                                          indices_.data(),
                                          positions_.data(),
                                          count_.data()},
                                         kernel);
    }

    /// As a column, a Scanner is read.
    friend detail::ScannerView viewOf(detail::Binder& binder, const Scanner& scanner) {
        binder.next();
        scanner.declare(binder, false);
        return {{}, scanner.ref()};
    }

    template <class Handle> Handle result(const Device& device, std::size_t length) const {
        detail::Buffer buffer = detail::Buffer::allocate("Scanner", device, length, sizeof(std::uint32_t), true);
        buffer.scanned = hasRun_;
        return detail::Handles::wrap<Handle>(std::move(buffer));
    }

    static std::size_t checked(std::size_t size) {
        if (size > UINT32_MAX) {
            detail::fail("Scanner", size,
                         " samples are too many: its indices and its count are 32-bit, so the limit is ", UINT32_MAX);
        }
        return size;
    }

    void checkFlags(const char* operation, std::size_t flags) const {
        if (flags != size()) detail::fail(operation, flags, " flags for a Scanner of ", size(), " samples");
    }

    void declare(detail::Binder& binder, bool writes) const {
        for (const auto& array : {indices_, positions_}) {
            binder.own("the scanner", detail::Handles::buffer(array), writes);
        }
        binder.own("the scanner", detail::Handles::buffer(count_), writes);
    }

    std::shared_ptr<bool> hasRun_ = std::make_shared<bool>(false);
    Array<std::uint32_t> indices_;
    Array<std::uint32_t> positions_;
    Array<std::uint32_t> bitmap_;
    Array<std::uint64_t> counts_;
    Scalar<std::uint32_t> count_;
};

}  // namespace eagle::filtering

namespace eagle {

/// What the Python extension, which nvcc does not compile, needs of a Scanner.
struct detail::ScannerAccess {
    /// As Scanner::run, with the handle of a compactKernel that was compiled elsewhere.
    template <class Flag>
    static void run(const filtering::Scanner& scanner, const Target& target, const Array<Flag>& flags,
                    KernelHandle kernel) {
        scanner.submit<void>(target, flags, kernel);
    }
};

/// Restricts a call to the samples that are active when the call runs. It follows the target. Columns keep their full
/// length, which must be the Scanner's, and `sampleIndex` stays each sample's own. The other samples are neither read
/// nor written, nor are listed samples beyond a pipeline's logical size.
inline detail::Only only(const filtering::Scanner& scanner) {
    return {detail::Handles::buffer(scanner.indices()), detail::Handles::buffer(scanner.count())};
}

}  // namespace eagle
