// A window that slides over a file or a pipe, and knows its line number.
#pragma once

#include <eagle/core/Error.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "File.h"

namespace eagle::io::detail {

/// The length of the first line, without its end.
std::size_t lineLength(std::string_view text);

/// The length of the first line, with its LF, CRLF or CR.
std::size_t wholeLineLength(std::string_view text);

/// The text in quotes, made short and printable for a message.
std::string excerpt(std::string_view text);

class Input {
public:
    explicit Input(const std::filesystem::path& path);

    /// What comes next: the rest of the file, or else more than the longest line allowed.
    std::string_view ahead() const { return {buffer_.data() + begin_, end_ - begin_}; }

    /// The line on which ahead() starts, from 1.
    std::size_t line() const { return line_; }

    void advance(std::size_t bytes, std::size_t lines);

    template <class... Parts> [[noreturn]] void fail(const Parts&... cause) const {
        eagle::detail::fail(operation_, cause...);
    }

private:
    void refill();

    std::string operation_;
    File file_;
    std::vector<char> buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    std::size_t line_ = 1;
    bool exhausted_ = false;
};

}  // namespace eagle::io::detail
