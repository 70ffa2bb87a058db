// Finds the room for a solve's logs. A direct call guesses, and if that was too little, it solves again from a copy of
// its start. The guess follows what the same system needed last, so that is seldom.
#pragma once

#include <eagle/ode/Options.h>
#include <eagle/ode/Solution.h>
#include <eagle/run/detail/Submit.h>

namespace eagle::ode::detail {

using eagle::detail::Binder;
using eagle::detail::Buffer;

/// What the host must know of a compiled solver's logs.
struct LogKinds {
    std::span<std::atomic<double>> rowsEach{};  // for each log, what a sample needed last on average
    bool areOptional = false;                   // whether one that finds no room is an error only for those who read it
};

template <class = void> class Logs {
    using Store = eagle::detail::RecordStore;

public:
    LogStores stores;

    Logs(Binder& binder, const LogKinds& kinds, std::size_t components, std::size_t stateBytes)
        : binder_(binder),
          kinds_(kinds),
          format_{(stateBytes + 15) / 8 * 8,
                  {{0, sizeof(double), 1, 0},
                   {sizeof(double), stateBytes / components, components, stateBytes / components}}},
          table_(binder.allocate(kinds.rowsEach.size(), sizeof(EagleRecordsSlot))) {}

    const EagleRecordsSlot* slots() const { return static_cast<const EagleRecordsSlot*>(table_.memory.get()); }

    Outcome solve(const eagle::detail::Program& program, const Options& options) {
        const bool canRepeat = !binder_.records() && !options.logRoom;
        for (const std::atomic<double>& each : kinds_.rowsEach) {
            stores.push_back(options.logRoom ? storeFor(*options.logRoom) : guessed(each));
        }
        const std::vector<Copy> start = canRepeat ? copiesOfColumns() : std::vector<Copy>();
        Outcome outcome = attempt(program, options, !canRepeat && !kinds_.areOptional);
        const auto goesOn = [&] { return canRepeat && !(options.progress && options.progress->cancelled()); };
        if (goesOn() && grow()) {
            for (const auto& [column, copy] : start) move(column, copy.memory.get(), copy.bytes);
            outcome = attempt(program, options, false);
        }
        for (const auto& store : stores) {
            store->dropScratch();
            if (goesOn() && !kinds_.areOptional) store->rowCount(name(), ", and there is no memory for more");
        }
        return outcome;
    }

private:
    struct Copy {
        void* column;
        Buffer copy;
    };

    const char* name() const { return binder_.operation.name; }

    std::shared_ptr<Store> storeFor(std::size_t rows) const {
        return std::make_shared<Store>(name(), binder_.device(), binder_.length(), rows, format_);
    }

    /// How many rows fit in this share of the device's memory.
    double affordable(double share) const {
        const auto bytes = static_cast<double>(eagle::detail::backendOf(binder_.device()).capacity());
        return std::min<double>(share * bytes / static_cast<double>(format_.storedBytes() * kinds_.rowsEach.size()),
                                Store::mostRows);
    }

    /// Null if there is no memory for it.
    std::shared_ptr<Store> tryStoreFor(double rows) const try {
        return storeFor(static_cast<std::size_t>(rows));
    } catch (const Error&) {
        return nullptr;
    }

    /// A recorded call has no second try, so it is generous.
    std::shared_ptr<Store> guessed(double learnt) const {
        constexpr std::size_t least = 16'384;
        const auto samples = static_cast<double>(binder_.length());
        const double generous = binder_.records() ? std::min(256 * samples, affordable(0.05)) : 0;
        const double likely = std::min((learnt > 0 ? 1.25 * learnt : 2) * samples, affordable(0.25));
        const auto store = tryStoreFor(std::max(generous, likely) + least);
        return store ? store : storeFor(least);
    }

    void move(void* to, const void* from, std::size_t bytes) const {
        eagle::detail::copyWithin(name(), binder_.device(), to, from, bytes);
    }

    /// Those that the solve writes: the state, and any random streams.
    std::vector<Copy> copiesOfColumns() const {
        std::vector<Copy> copies;
        for (const eagle::detail::Access& access : binder_.operation.accesses) {
            if (!access.writes || access.stride == 0) continue;
            copies.push_back({const_cast<void*>(access.address), binder_.allocate(access.bytes, 1)});
            move(copies.back().copy.memory.get(), access.address, access.bytes);
        }
        return copies;
    }

    Outcome attempt(const eagle::detail::Program& program, const Options& options, bool raises) const {
        Binder binder = binder_;
        const auto origin =
            raises ? eagle::detail::FaultOrigin{binder.faults(), name(), 0} : eagle::detail::FaultOrigin{};
        std::vector<EagleRecordsSlot> slots;
        for (const auto& store : stores) slots.push_back(store->bind(binder, "a log", origin, program.orderKernel));
        eagle::detail::backendOf(binder.device()).upload(name(), table_.memory.get(), slots.data(), table_.bytes);
        binder.own("the logs", table_, false);
        return eagle::detail::submitUntilDone(binder, program, {options.maxSteps, options.progress});
    }

    /// Replaces the stores that were too small, as far as there is memory. Returns whether it replaced any.
    bool grow() {
        bool grown = false;
        for (std::size_t k = 0; k < stores.size(); ++k) {
            const auto needed = static_cast<double>(stores[k]->needed(name()));
            const bool fits = needed <= affordable(0.5);
            kinds_.rowsEach[k] = fits ? (needed + 1) / static_cast<double>(binder_.length() + 1) : 0;
            if (needed <= static_cast<double>(stores[k]->capacity) || !fits) continue;
            if (const auto larger = tryStoreFor(needed)) {
                stores[k] = larger;
                grown = true;
            }
        }
        return grown;
    }

    Binder& binder_;
    LogKinds kinds_;
    eagle::detail::RowFormat format_;
    Buffer table_;  // of the slots, so that a second try needs no new program
};

}  // namespace eagle::ode::detail
