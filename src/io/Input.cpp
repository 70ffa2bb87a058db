#include "Input.h"

#include <eagle/io/TableReader.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <utility>

namespace eagle::io::detail {
namespace {

constexpr std::size_t reach = TableReader::maxLineBytes + 2;  // the longest line and its CRLF
constexpr std::size_t capacity = 4 * reach;
constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

}  // namespace

Input::Input(const std::filesystem::path& path)
    : operation_("reading " + (path == "-" ? "standard input" : path.string())),
      path_(path == "-" ? "" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      stream_(gzdopen(descriptor_, "rb"), gzclose),
      buffer_(std::make_unique_for_overwrite<char[]>(capacity)) {
    if (descriptor_ < 0 || fstat(descriptor_, &opened_) != 0) fail(std::strerror(errno));
    refill();
    if (ahead().starts_with(byteOrderMark)) advance(byteOrderMark.size(), 0);
}

std::optional<std::uint64_t> Input::bytesLeft() const {
    if (isExhausted_) return ahead().size();
    if (!S_ISREG(opened_.st_mode) || isPacked()) return std::nullopt;
    return opened_.st_size - gzoffset(stream_.get()) + ahead().size();
}

std::optional<double> Input::fractionRead() const {
    const double ofFetched = 1 - static_cast<double>(ahead().size()) / gztell(stream_.get());
    if (isExhausted_) return ofFetched;
    return opened_.st_size > 0 ? std::optional(ofFetched * gzoffset(stream_.get()) / opened_.st_size) : std::nullopt;
}

void Input::advance(std::size_t bytes, std::size_t lines) {
    begin_ += bytes;
    line_ += lines;
    if (end_ - begin_ < reach && !isExhausted_) refill();
}

void Input::refill() {
    std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    const std::size_t count = gzfread(buffer_.get() + end_, 1, capacity - end_, stream_.get());
    int error = Z_OK;
    gzerror(stream_.get(), &error);
    if (error == Z_ERRNO) fail(std::strerror(errno));
    checkUnchanged(false);
    if (error != Z_OK) fail("its gzip data is ", error == Z_BUF_ERROR ? "cut off" : "damaged");
    end_ += count;
    isExhausted_ = end_ < capacity;
}

void Input::checkUnchanged(bool byName) const {
    const auto stamp = [](auto& of) { return std::tuple{of.st_ino, of.st_size, of.st_mtime, of.st_mtim.tv_nsec}; };
    struct stat now = opened_;
    if (!byName || stat(path_.c_str(), &now) != 0) fstat(descriptor_, &now);
    if (!S_ISREG(opened_.st_mode) || stamp(now) == stamp(opened_)) return;
    fail("the file changed while it was in use; try again when it is complete");
}

}  // namespace eagle::io::detail
