// The variables of a ComputeGraph. How nodes use them decides the graph's edges.
#pragma once

#include <muda/detail/NodeScope.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muda {

template <class T> class ComputeGraphVar;

/// A variable of any type.
class ComputeGraphVarBase : eagle::detail::Pinned {
public:
    virtual ~ComputeGraphVarBase() = default;

    /// The name that it was created with.
    const std::string& name() const noexcept { return name_; }
    /// Whether it has a value.
    bool is_set() const noexcept { return version_ > 0; }

private:
    template <class T> friend class ComputeGraphVar;
    friend class ComputeGraph;
    friend class LaunchCore;

    ComputeGraphVarBase(const ComputeGraphVarManager& manager, std::string_view name)
        : manager_(&manager), name_(name) {}

    void require_set(std::string_view operation) const {
        if (!is_set()) detail::fail(operation, "variable \"", name_, "\" is unset; update() it before the launch");
    }

    void declare(bool writes) const {
        detail::NodeScope* node = detail::NodeScope::current;
        if (node == nullptr) {
            detail::fail("ComputeGraphVar", "variable \"", name_, "\" is evaluated outside a node's closure, where it ",
                         "orders nothing; value() reads it there");
        }
        if (node->manager != manager_) detail::fail(node->operation, "variable \"", name_, "\" has another manager");
        require_set(node->operation);
        node->add({this, writes, version_});
    }

    const ComputeGraphVarManager* manager_;
    std::string name_;
    std::uint64_t version_ = 0;
};

/// A value for kernels to copy: a number, or a pointer or view that stands for the memory behind it.
template <class T> class ComputeGraphVar : public ComputeGraphVarBase {
public:
    /// Inside a node: the value, and the node reads and writes what it stands for. Throws outside a node, or if the
    /// variable is unset or has another manager than the graph.
    const T& eval() const {
        declare(true);
        return value();
    }

    /// Inside a node: the value, and the node only reads what it stands for. Throws as `eval` does.
    const T& ceval() const {
        declare(false);
        return value();
    }

    /// The value, anywhere. Inside a node it counts as `ceval`, or the node would miss later updates. Throws if the
    /// variable is unset.
    const T& value() const {
        if (detail::NodeScope::current != nullptr) declare(false);
        require_set("ComputeGraphVar::value");
        return *value_;  // NOLINT(bugprone-unchecked-optional-access): set, so present
    }

    /// Each graph's next launch patches the nodes that use this variable. Launches already made keep the old value.
    void update(T value) {
        value_.emplace(std::move(value));
        ++version_;
    }

private:
    friend class ComputeGraphVarManager;

    ComputeGraphVar(const ComputeGraphVarManager& manager, std::string_view name)
        : ComputeGraphVarBase(manager, name) {}

    std::optional<T> value_;
};

/// Owns variables, which any number of graphs may share. It must outlive their launch calls.
class ComputeGraphVarManager : eagle::detail::Pinned {
public:
    /// Makes an unset variable. Throws if the name is taken.
    template <class T> ComputeGraphVar<T>& create_var(std::string_view name) {
        for (const auto& var : vars_) {
            if (var->name() == name) detail::fail("create_var", "there is already a variable \"", name, '"');
        }
        vars_.push_back(std::unique_ptr<ComputeGraphVar<T>>(new ComputeGraphVar<T>(*this, name)));
        return static_cast<ComputeGraphVar<T>&>(*vars_.back());
    }

    /// Makes a variable with this value. Throws if the name is taken.
    template <class T> ComputeGraphVar<T>& create_var(std::string_view name, T value) {
        ComputeGraphVar<T>& var = create_var<T>(name);
        var.update(std::move(value));
        return var;
    }

private:
    std::vector<std::unique_ptr<ComputeGraphVarBase>> vars_;
};

}  // namespace muda
