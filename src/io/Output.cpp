#include "Output.h"

#include <eagle/io/detail/Files.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <random>
#include <set>

namespace eagle::io::detail {
namespace {

bool isStandardOutput(const struct stat& file) {
    struct stat out{};
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

std::filesystem::path behindLinks(std::filesystem::path path) {
    for (std::error_code notALink;;) {
        const std::filesystem::path next = read_symlink(path, notALink);
        if (notALink) return path;
        path = path.parent_path() / next;
    }
}

/// Makes a new name outlast a power cut. The file is in place by now, so a file system's refusal is no error.
void syncFolder(const std::filesystem::path& folder) {
    if (const File opened{std::fopen(folder.c_str(), "re")}) fsync(fileno(opened.get()));
}

auto& namedDrafts() {
    struct Drafts {
        std::mutex mutex;
        std::set<const std::filesystem::path*> paths;
    };
    static auto* const drafts = new Drafts;  // outlives any static writer
    return *drafts;
}

}  // namespace

File scratchBeside(std::string path) {
    const int descriptor = mkostemp(path.append("-XXXXXX").data(), O_CLOEXEC);
    return File(descriptor >= 0 && unlink(path.c_str()) == 0 ? fdopen(descriptor, "w+b") : nullptr);
}

void abandonDrafts() {
    namedDrafts().mutex.lock();
    for (const std::filesystem::path* path : namedDrafts().paths) unlink(path->c_str());
}

void replaceFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts) {
    Output output(path);
    for (const std::string_view part : parts) output.write(part);
    output.finish();
    Output::commit({&output});
}

Output::Output(const std::filesystem::path& path)
    : operation_("writing " + (path == "-" ? "standard output" : path.string())) {
    if (path.empty()) throw Error("writing a table", "the path is empty");
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    check(exists || errno == ENOENT);

    if (path == "-" || (exists && isStandardOutput(old))) {
        file_.reset(stdout);
    } else if (exists && !S_ISREG(old.st_mode)) {
        file_.reset(std::fopen(path.c_str(), "wbe"));
        check(file_ != nullptr);
    } else {
        check(!exists || access(path.c_str(), W_OK) == 0);
        target_ = behindLinks(path);
        openDraft();
        if (exists) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);  // some file systems have no modes
    }
}

Output::~Output() {
    const std::lock_guard lock(namedDrafts().mutex);
    if (draftIsNamed_) unlink(draft_.c_str());
    namedDrafts().paths.erase(&draft_);
}

void Output::openDraft() {
    const std::filesystem::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
    std::random_device random;
    draft_ = folder / eagle::detail::text(".eagle-", random(), '-', random(), ".part");

    // A file with no name vanishes however the process ends. Network file systems have none.
    int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) {
        const std::lock_guard lock(namedDrafts().mutex);
        descriptor = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
        if (descriptor < 0) fail(std::strerror(errno));
        draftIsNamed_ = true;
        namedDrafts().paths.insert(&draft_);
    }
    file_.reset(fdopen(descriptor, "wb"));
    check(file_ != nullptr);
}

void Output::write(std::string_view bytes) {
    checkOpen();
    check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void Output::rewriteStart(std::string_view bytes) {
    checkOpen();
    check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
    write(bytes);
}

File Output::openScratch() {
    File scratch = isDraft() ? scratchBeside(draft_) : scratchBeside();
    if (!scratch)
        fail("no scratch file can be made ", isDraft() ? "beside it: " : "in $TMPDIR: ", std::strerror(errno));
    return scratch;
}

void Output::finish() {
    checkOpen();
    check(std::fflush(file_.get()) == 0);
    check(!isDraft() || fsync(fileno(file_.get())) == 0);
    finished_ = true;
}

// All that can fail or take time comes before the first rename, or after the last.
void Output::commit(const std::vector<Output*>& outputs) {
    std::vector<File> replaced;  // held open, since to free a large file takes long
    std::unique_lock lock(namedDrafts().mutex);
    for (Output* output : outputs) {
        output->nameDraft();
        if (output->isDraft()) replaced.emplace_back(std::fopen(output->target_.c_str(), "rbe"));
    }
    for (Output* output : outputs) {
        output->check(!output->isDraft() || std::rename(output->draft_.c_str(), output->target_.c_str()) == 0);
        output->draftIsNamed_ = false;
        output->file_.reset();
    }
    lock.unlock();
    for (const Output* output : outputs) syncFolder(output->draft_.parent_path());
}

void Output::nameDraft() {
    if (!file_) fail("the table is closed");
    if (std::error_code absent; is_directory(target_, absent)) fail(std::strerror(EISDIR));
    if (!isDraft() || draftIsNamed_) return;
    const std::string self = "/proc/self/fd/" + std::to_string(fileno(file_.get()));
    check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0);
    draftIsNamed_ = true;
}

// Closing the file keeps a caller who carries on after the error from committing a table with a hole in it.
void Output::check(bool succeeded) {
    if (succeeded) return;
    const int cause = errno;
    file_.reset();
    fail(std::strerror(cause));
}

}  // namespace eagle::io::detail
