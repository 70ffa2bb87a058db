// A window that slides over a file or a pipe, unpacks gzip, and knows its line number.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/core/detail/Excerpt.h>
#include <sys/stat.h>
#include <zlib.h>

#include <filesystem>
#include <optional>

namespace eagle::io::detail {

using eagle::detail::excerpt;

class Input {
public:
    explicit Input(const std::filesystem::path& path);

    /// What comes next: the rest of the file, or else more than the longest line allowed.
    std::string_view ahead() const { return {buffer_.get() + begin_, end_ - begin_}; }

    /// The line on which ahead() starts, from 1.
    std::size_t line() const { return line_; }

    bool isPacked() const { return gzdirect(stream_.get()) == 0; }

    /// How many bytes are still to come. A pipe or a packed file does not tell before its end.
    std::optional<std::uint64_t> bytesLeft() const;
    std::optional<double> fractionRead() const;

    void advance(std::size_t bytes, std::size_t lines);

    /// Throws if the file has been written to, or with `byName` also if another has taken its path.
    void checkUnchanged(bool byName) const;

    /// Words a remark as fail() does an error.
    template <class... Parts> std::string remark(const Parts&... parts) const {
        return eagle::detail::text(operation_, ": ", parts...);
    }

    template <class... Parts> [[noreturn]] void fail(const Parts&... cause) const {
        eagle::detail::fail(operation_, cause...);
    }

private:
    void refill();

    std::string operation_;
    std::filesystem::path path_;
    int descriptor_;
    std::unique_ptr<gzFile_s, decltype(&gzclose)> stream_;  // zlib passes any other file through as it is
    struct stat opened_{};
    std::unique_ptr<char[]> buffer_;
    std::size_t begin_ = 0, end_ = 0;  // of the window, in the buffer
    std::size_t line_ = 1;
    bool isExhausted_ = false;
};

}  // namespace eagle::io::detail
