// One round in which every rank reports to the first, which answers them all. It is how a failure reaches everyone.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/ensemble/detail/Transport.h>

#include <functional>
#include <thread>

namespace eagle::detail {

/// Every rank must close it, whatever happens, so all that can throw goes through `attempt`.
class Collective {
public:
    using Hear = std::function<void(int rank, const Blocks& report)>;
    using Speak = std::function<Blocks()>;

    /// The first rank hears the reports of the others, in any order.
    Collective(Transport& ranks, Hear hear)
        : transport(ranks), hear_(std::move(hear)), awaited_(transport.rank == 0 ? transport.size - 1 : 1) {}

    Transport& transport;

    /// Whether this rank has failed, or knows that another has.
    bool hasFailed() const { return !failure_.empty(); }

    /// Whether nothing more will come in this round.
    bool hasHeardAll() const { return awaited_ == 0; }

    /// Does nothing after a failure.
    void attempt(const std::function<void()>& step) {
        if (hasFailed()) return;
        try {
            step();
        } catch (const std::exception& error) {
            keepFailure(error.what());
        } catch (...) {
            keepFailure("an exception that is no std::exception");
        }
    }

    /// The next message that is not the collective's own.
    std::optional<Message> receive() {
        while (!hasHeardAll()) {
            std::optional<Message> message = transport.receive();
            if (!message || message->kind == Message::Kind::Chunk || message->kind == Message::Kind::Stop)
                return message;
            --awaited_;
            if (message->kind == Message::Kind::Failure && !hasFailed()) failure_ = message->blocks;
            if (transport.rank == 0) {
                attempt([&] { hear_(message->sender, message->blocks); });
            } else {
                answer_ = message->blocks;
            }
        }
        return std::nullopt;
    }

    /// The first rank gives the `answer`, and the others a `report`. Returns the answer, or throws on every rank.
    Blocks close(const Speak& report, const Speak& answer) {
        if (transport.rank != 0) tell(0, 1, report);
        while (!hasHeardAll()) {
            if (!receive() && !hasHeardAll()) std::this_thread::sleep_for(transport.pause());
        }
        if (transport.rank == 0) answer_ = tell(1, transport.size, answer);
        while (!transport.hasSentAll()) std::this_thread::sleep_for(transport.pause());

        if (ownFailure_) std::rethrow_exception(ownFailure_);
        if (hasFailed()) throw Error(failure_[0].text(), failure_[1].text());
        return answer_;
    }

private:
    void keepFailure(std::string_view message) {
        ownFailure_ = std::current_exception();
        failure_ = {Block::of(transport.name), Block::of(message)};
    }

    Blocks tell(int firstRank, int endRank, const Speak& speak) {
        Message message{Message::Kind::Report};
        attempt([&] { message.blocks = speak(); });
        if (hasFailed()) message = {Message::Kind::Failure, {}, failure_};
        for (int rank = firstRank; rank < endRank; ++rank) transport.send(rank, message);
        return message.blocks;
    }

    Hear hear_;
    int awaited_;
    Blocks answer_;
    Blocks failure_;  // where, and what
    std::exception_ptr ownFailure_;
};

}  // namespace eagle::detail
