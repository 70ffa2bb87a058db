// A folder of finished chunks, from which a killed run goes on. docs/checkpoints.md has the format.
#pragma once

#include <eagle/ensemble/detail/Identity.h>
#include <eagle/io/detail/Files.h>

#include <bit>
#include <random>
#include <set>

#include "Fingerprint.h"
#include "Words.h"

namespace eagle::command {

/// Each file appears whole or not at all, and ends in a checksum, for a disk that breaks that promise.
class Checkpoint {
public:
    struct Chunk {
        detail::Parcel result;
        std::uint32_t inputChecksum;
    };

    /// That of the run which made the folder, if one has.
    static std::optional<detail::Identity> identityIn(const std::filesystem::path& folder) {
        const std::filesystem::path path = folder / manifestName;
        if (std::error_code unknown; !exists(path, unknown)) return std::nullopt;
        const std::string lines =
            file_size(path) <= mostManifestBytes ? plugin::detail::readFile(path, mostManifestBytes) : "";
        const std::string first = lines.substr(0, lines.find_first_of("\r\n"));
        if (first.starts_with(title) && first != text(title, format)) {
            detail::fail(path.string(), "it has format ", excerpt(first.substr(title.size())),
                         ", but this eagle reads format ", format);
        }
        detail::Identity identity = detail::Identity::from(lines);
        identity.values.erase("crc32");
        if (lines != manifestOf(identity)) {
            detail::fail(path.string(),
                         "it is damaged or has been edited. Delete it, and the run checks each chunk instead");
        }
        return identity;
    }

    static void makeFolder(const std::filesystem::path& folder) {
        std::error_code error;
        create_directories(folder, error);
        if (error) detail::fail("--checkpoint", "the folder ", folder, " cannot be made: ", error.message());
    }

    /// The folder must exist.
    Checkpoint(const std::filesystem::path& folder, detail::Identity identity) : folder_(folder) {
        // A manifest may also name the whole input, but each chunk's own checksum is what tells whether it still holds.
        if (auto earlier = identityIn(folder)) identity.values.insert(earlier->values.extract("the input"));
        run_ = plugin::detail::checksumOf(identity.lines());
        for (const auto& entry : std::filesystem::directory_iterator(folder)) {
            const std::string name = entry.path().filename();
            const std::uint64_t first = std::strtoull(name.c_str() + name.find('-') + 1, nullptr, 10);
            if (name == nameOf(first) && entry.is_regular_file()) stored_.insert(first);
        }
        if (!identityIn(folder)) {
            for (const std::uint64_t first : stored_) read(first);  // which refuses another run's
            claim(identity);
        }
        const std::string differences =
            identity.differences("now", identityIn(folder).value_or(identity), "in the checkpoint");
        if (!differences.empty()) refuse(differences);
    }

    /// How many samples lie between this one and the next chunk that is stored.
    std::uint64_t roomAt(std::uint64_t position) const {
        const auto next = stored_.upper_bound(position);
        return next == stored_.end() ? UINT64_MAX : *next - position;
    }

    /// The chunk that starts here, if it is stored and whole.
    std::optional<Chunk> load(std::uint64_t position) const {
        if (!stored_.contains(position)) return std::nullopt;
        std::optional<Chunk> chunk = read(position);
        if (!chunk) note((folder_ / nameOf(position)).string(), " is torn, so its samples run again");
        return chunk;
    }

    void store(const Chunk& chunk) const {
        const auto& [kind, samples, blocks, sender] = chunk.result;
        std::vector<std::uint64_t> header{magic,        run_, samples.first, samples.count, chunk.inputChecksum,
                                          blocks.size()};
        for (const detail::Block& block : blocks) header.push_back(block.size);
        std::vector<std::string_view> parts{{reinterpret_cast<const char*>(header.data()), header.size() * word}};
        for (const detail::Block& block : blocks) parts.push_back(block.text());
        std::uint64_t checksum = 0;
        for (const std::string_view part : parts) checksum = plugin::detail::checksumOf(part, checksum);
        parts.emplace_back(reinterpret_cast<const char*>(&checksum), word);
        io::detail::replaceFile(folder_ / nameOf(samples.first), parts);
    }

private:
    static_assert(std::endian::native == std::endian::little);
    static constexpr int format = 1;
    static constexpr std::string_view title = "EAGLE checkpoint, format ";
    static constexpr const char* manifestName = "checkpoint.txt";
    static constexpr std::size_t mostManifestBytes = std::size_t{64} << 20;
    static constexpr std::uint64_t magic = 0x314B43454C474145;  // "EAGLECK1"
    static constexpr std::size_t word = sizeof(std::uint64_t);

    template <class... Parts> [[noreturn]] void refuse(const Parts&... difference) const {
        detail::fail("--checkpoint", folder_, " is from another run: ", difference...,
                     ". Repeat that run, or name another folder");
    }

    /// Of several runs that start together on a new folder, the first to link its manifest has it.
    void claim(const detail::Identity& identity) const {
        const std::filesystem::path draft = folder_ / text("claim-", std::random_device()());
        io::detail::replaceFile(draft, {manifestOf(identity)});
        std::error_code error;
        create_hard_link(draft, folder_ / manifestName, error);
        if (error && error != std::errc::file_exists) rename(draft, folder_ / manifestName);  // no links here
        remove(draft);
    }

    static std::string nameOf(std::uint64_t first) { return text("chunk-", std::setfill('0'), std::setw(20), first); }

    static std::string manifestOf(const detail::Identity& identity) {
        const std::string lines = identity.lines();
        return text(title, format, '\n', lines, "crc32: ", plugin::detail::checksumOf(lines), '\n');
    }

    std::optional<Chunk> read(std::uint64_t first) const {
        const std::string bytes = plugin::detail::readFile(folder_ / nameOf(first), UINT64_MAX);
        const auto wordAt = [&](std::size_t offset) {
            std::uint64_t value = 0;
            bytes.copy(reinterpret_cast<char*>(&value), word, std::min(offset, bytes.size()));
            return value;
        };
        const auto field = [&](std::size_t k) { return wordAt(k * word); };
        constexpr std::size_t fields = 6;
        if (bytes.size() < (fields + 1) * word || field(0) != magic || field(2) != first || field(3) == 0)
            return std::nullopt;
        std::string_view rest(bytes.data(), bytes.size() - word);
        if (plugin::detail::checksumOf(rest) != wordAt(rest.size()) || field(5) > rest.size() / word - fields)
            return std::nullopt;
        if (field(1) != run_) refuse(nameOf(first), " does not belong to this one");

        Chunk chunk{{detail::Parcel::Kind::Chunk, {first, field(3)}}, static_cast<std::uint32_t>(field(4))};
        rest.remove_prefix((fields + field(5)) * word);
        for (std::size_t k = 0; k < field(5); ++k) {
            rest.remove_prefix(
                chunk.result.blocks.emplace_back(detail::Block::of(rest.substr(0, field(fields + k)))).size);
        }
        return chunk;
    }

    std::filesystem::path folder_;
    std::uint32_t run_ = 0;
    std::set<std::uint64_t> stored_;  // the first sample of each chunk that was there at the start
};

}  // namespace eagle::command
