// Messages over MPI. Each is a message with its label, and then its blocks, straight from and to their own memory.
#pragma once

#include <eagle/ensemble/detail/Transport.h>
#include <mpi.h>

#include <algorithm>
#include <list>
#include <set>

namespace eagle::distributed::detail {

using eagle::detail::Block;
using eagle::detail::Message;

/// A failure of MPI itself aborts every rank, so no call's status needs checking.
class MpiTransport final : public eagle::detail::Transport {
public:
    explicit MpiTransport(MPI_Comm callers) {
        MPI_Comm_dup(callers, &communicator_);
        MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
        MPI_Comm_rank(communicator_, &rank);
        MPI_Comm_size(communicator_, &size);
    }

    ~MpiTransport() override {
        int isOver = 0;
        MPI_Finalized(&isOver);
        if (isOver == 0) MPI_Comm_free(&communicator_);
    }

    MPI_Comm communicator() const { return communicator_; }

    void send(int to, const Message& message) override {
        Transfer& transfer = outgoing_.emplace_back(Transfer{message});
        transfer.label = {static_cast<std::uint64_t>(message.kind), message.samples.first, message.samples.count};
        for (const Block& block : message.blocks) transfer.label.push_back(block.size);
        MPI_Isend(transfer.label.data(), static_cast<int>(transfer.label.size()), MPI_UINT64_T, to, labelTag,
                  communicator_, &transfer.requests.emplace_back());
        transfer.start(MPI_Isend, to, communicator_);
    }

    std::optional<Message> receive() override {
        hasSentAll();
        while (startReceiving()) {
        }
        std::set<int> behind;  // senders with an earlier message that is still under way
        for (auto transfer = incoming_.begin(); transfer != incoming_.end(); ++transfer) {
            if (behind.insert(transfer->message.sender).second && transfer->isComplete()) {
                std::optional<Message> message = std::move(transfer->message);
                incoming_.erase(transfer);
                return message;
            }
        }
        return std::nullopt;
    }

    bool hasSentAll() override {
        outgoing_.remove_if([](Transfer& transfer) { return transfer.isComplete(); });
        return outgoing_.empty();
    }

    bool isBusy() const override { return !outgoing_.empty() || !incoming_.empty(); }

private:
    static constexpr int labelTag = 1;
    static constexpr int blockTag = 2;
    static constexpr std::size_t firstSize = 3;         // in a label, after the kind and the samples
    static constexpr std::size_t mostBytes = 1U << 30;  // of one message, whose length is an int

    struct Transfer {
        Message message;
        std::vector<std::uint64_t> label{};
        std::vector<MPI_Request> requests{};

        /// With MPI_Isend or MPI_Irecv.
        void start(const auto& call, int peer, MPI_Comm communicator) {
            for (const Block& block : message.blocks) {
                for (std::size_t done = 0; done < block.size; done += mostBytes) {
                    call(block.data() + done, static_cast<int>(std::min(block.size - done, mostBytes)), MPI_BYTE, peer,
                         blockTag, communicator, &requests.emplace_back());
                }
            }
        }

        bool isComplete() {
            int complete = 0;
            MPI_Testall(static_cast<int>(requests.size()), requests.data(), &complete, MPI_STATUSES_IGNORE);
            return complete != 0;
        }
    };

    bool startReceiving() {
        int found = 0;
        MPI_Status status{};
        // Open MPI looks for a match before it reads what has arrived, so the first probe can miss.
        for (int probe = 0; probe < 2 && found == 0; ++probe) {
            MPI_Iprobe(MPI_ANY_SOURCE, labelTag, communicator_, &found, &status);
        }
        if (found == 0) return false;
        int words = 0;
        MPI_Get_count(&status, MPI_UINT64_T, &words);
        std::vector<std::uint64_t> label(words);
        MPI_Recv(label.data(), words, MPI_UINT64_T, status.MPI_SOURCE, labelTag, communicator_, MPI_STATUS_IGNORE);

        Message message{static_cast<Message::Kind>(label[0]), {label[1], label[2]}, {}, status.MPI_SOURCE};
        for (std::size_t k = firstSize; k < label.size(); ++k) message.blocks.push_back(Block::unset(label[k]));
        incoming_.emplace_back(Transfer{std::move(message)}).start(MPI_Irecv, status.MPI_SOURCE, communicator_);
        return true;
    }

    MPI_Comm communicator_ = MPI_COMM_NULL;
    std::list<Transfer> outgoing_;
    std::list<Transfer> incoming_;
};

}  // namespace eagle::distributed::detail
