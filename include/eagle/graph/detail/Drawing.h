// Prints a pipeline's nodes and edges for Graphviz or Mermaid.
#pragma once

#include <eagle/core/detail/Dot.h>
#include <eagle/graph/detail/Node.h>

namespace eagle::detail {

struct DotSyntax {
    static constexpr const char* begin = "digraph {\n    node [shape=box];\n";
    static constexpr const char* end = "}\n";
    static constexpr const char* endBody = "}";

    static std::string node(int id, const std::string& label, bool decides) {
        return text('n', id, " [label=", quoteDot(label), decides ? ", shape=hexagon];" : "];");
    }
    static std::string edge(int from, int to, bool enters) {
        return text('n', from, " -> n", to, enters ? " [style=dashed];" : ";");
    }
    static std::string beginBody(int id, const char* title) {
        return text("subgraph cluster_", id, '_', title, " { label=", title, ';');
    }
};

struct MermaidSyntax {
    static constexpr const char* begin = "flowchart TD\n";
    static constexpr const char* end = "";
    static constexpr const char* endBody = "end";

    static std::string node(int id, const std::string& label, bool decides) {
        return text('n', id, decides ? "{{\"" : "[\"", escape(label), decides ? "\"}}" : "\"]");
    }
    static std::string edge(int from, int to, bool enters) {
        return text('n', from, enters ? " -.-> n" : " --> n", to);
    }
    static std::string beginBody(int id, const char* title) { return text("subgraph n", id, title, " [", title, ']'); }

    /// Mermaid reads HTML, Markdown and its own directives in a label, so most punctuation becomes an entity.
    static std::string escape(std::string_view label) {
        constexpr std::string_view harmless = " ,.()/";
        std::string escaped;
        for (const unsigned char c : label) {
            const bool letter = (c | 32) >= 'a' && (c | 32) <= 'z';
            const bool plain =
                c >= 128 || letter || (c >= '0' && c <= '9') || harmless.find(c) != std::string_view::npos;
            escaped += plain ? std::string(1, c) : text('#', c < ' ' ? int{' '} : int{c}, ';');
        }
        return escaped;
    }
};

/// Nodes are numbered as they were recorded. A dashed edge leads from a loop or a branch into its body.
template <class Syntax> class Drawing {
public:
    static std::string of(const std::vector<Node>& nodes) {
        Drawing drawing;
        drawing.draw(nodes, -1, "    ");
        return Syntax::begin + drawing.nodes_ + drawing.edges_ + Syntax::end;
    }

private:
    static std::string label(const Node& node) {
        std::string path;
        for (std::size_t k = node.switches.size(); k-- > (node.named ? 1 : 0);) path += node.switches[k].name + " / ";
        return path + node.operation.name + (node.enabled() ? "" : " (off)");
    }

    void draw(const std::vector<Node>& nodes, int owner, const std::string& indent) {
        const auto edges = edgesOf(nodes);
        std::vector<int> ids;
        for (const Node& node : nodes) {
            const std::vector<std::size_t>& earlier = edges[ids.size()];
            const int id = ids.emplace_back(count_++);
            const bool loop = node.kind == Node::Kind::Loop;
            nodes_ += indent + Syntax::node(id, label(node), loop || node.kind == Node::Kind::Branch) + '\n';
            for (const std::size_t k : earlier) edges_ += "    " + Syntax::edge(ids[k], id, false) + '\n';
            if (earlier.empty() && owner >= 0) edges_ += "    " + Syntax::edge(owner, id, true) + '\n';

            const std::array titles{loop ? "loop" : "then", "else"};
            for (std::size_t side = 0; side < titles.size(); ++side) {
                if (node.bodies[side].empty()) continue;
                nodes_ += indent + Syntax::beginBody(id, titles[side]) + '\n';
                draw(node.bodies[side], id, indent + "    ");
                nodes_ += indent + Syntax::endBody + '\n';
            }
        }
    }

    std::string nodes_;
    std::string edges_;  // kept outside the bodies, or both tools would draw a loop's own node inside it
    int count_ = 0;
};

}  // namespace eagle::detail
