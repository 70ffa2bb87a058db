// The manifest as JSON. schema/manifest-2.schema.json describes the same.
#include <eagle/core/Error.h>
#include <eagle/core/Version.h>
#include <eagle/plugin/detail/Abi.h>
#include <eagle/plugin/detail/Manifest.h>

#include <nlohmann/json.hpp>

#include "Names.h"

namespace eagle::plugin::detail {
namespace {

using Json = nlohmann::json;

/// JSON has no such numbers, so they are written as words.
constexpr std::array<std::string_view, 3> nonFiniteNames{"inf", "-inf", "nan"};
constexpr std::array<long double, 3> nonFiniteValues{INFINITY, -INFINITY, NAN};

/// A value that knows its place, such as columns[2].type, for errors.
class Entry {
public:
    Entry(const Json& json, const std::string& origin, std::string place = {})
        : json_(json), origin_(origin), place_(std::move(place)) {}

    bool has(const char* key) const { return json_.contains(key); }

    Entry operator[](const char* key) const {
        require(json_.is_object(), "an object");
        const std::string place = place_.empty() ? key : place_ + '.' + key;
        if (!has(key)) fail(origin_, place, " is missing");
        return {json_[key], origin_, place};
    }

    std::vector<Entry> items(std::size_t most) const {
        require(json_.is_array() && json_.size() <= most, "a list of at most ", most);
        std::vector<Entry> entries;
        for (const Json& item : json_) entries.emplace_back(item, origin_, text(place_, '[', entries.size(), ']'));
        return entries;
    }

    std::string string() const {
        require(json_.is_string(), "text");
        return json_.get<std::string>();
    }

    bool flag() const {
        require(json_.is_boolean(), "true or false");
        return json_.get<bool>();
    }

    long double number() const {
        if (json_.is_string()) return nonFiniteValues[choice(nonFiniteNames)];
        require(json_.is_number(), "a number");
        return json_.get<long double>();
    }

    template <class Count> Count count(Count least, Count most = std::numeric_limits<Count>::max()) const {
        const long double value = json_.is_number() ? number() : -1;
        require(value >= least && value <= most && value == std::trunc(value), "a whole number from ", least, " to ",
                most);
        return static_cast<Count>(value);
    }

    /// Its place among the names.
    template <std::size_t N> std::size_t choice(const std::array<std::string_view, N>& names) const {
        const std::string given = string();
        if (const auto found = std::ranges::find(names, given); found != names.end()) return found - names.begin();
        fail(origin_, place_, " is ", inQuotes(given), "; it must be one of ", joined({names.begin(), names.end()}));
    }

private:
    void require(bool holds, const auto&... expected) const {
        if (!holds) fail(origin_, place_.empty() ? "the manifest" : place_, " must be ", expected...);
    }

    const Json& json_;
    const std::string& origin_;
    std::string place_;
};

Json parse(std::string_view json, const std::string& origin) {
    try {
        return Json::parse(json);
    } catch (const Json::exception& error) {
        constexpr std::size_t longest = 300;
        fail(origin, "it is not valid JSON: ", std::string_view(error.what()).substr(0, longest));
    }
}

int versionOf(const Entry& manifest, const char* key, int newest, const std::string& origin) {
    const int version = manifest[key].count(1);
    if (version > newest) {
        fail(origin, "its ", key, " version is ", version, ", but EAGLE " EAGLE_VERSION " reads up to ", newest,
             ". Use a newer EAGLE, or build the plugin again with this one");
    }
    return version;
}

Field fieldFrom(const Entry& entry, int mostComponents) {
    return {entry["name"].string(), static_cast<NumberType>(entry["type"].choice(eagle::detail::numberTypeNames)),
            entry.has("components") ? entry["components"].count(1, mostComponents) : 0};
}

Column columnFrom(const Entry& entry) {
    Column column{{}, static_cast<Role>(entry["role"].choice(roleNames))};
    const Field own = fieldFrom(entry, mostComponentsOf(column));
    std::tie(column.name, column.type, column.components) = std::tie(own.name, own.type, own.components);
    if (column.role == Role::Random && entry.has("generator")) {
        column.generator = static_cast<Generator>(entry["generator"].choice(generatorNames));
    }
    if (column.role == Role::Stack) column.depth = entry["depth"].count(1);
    if (column.role == Role::Records && entry.has("fields")) {
        for (const Entry& each : entry["fields"].items(maxComponents))
            column.fields.push_back(fieldFrom(each, maxComponents));
    }
    if (entry.has("default")) {
        const Entry given = entry["default"];
        for (const Entry& value : column.components == 0 ? std::vector{given} : given.items(maxComponents)) {
            column.defaultValue.push_back(value.number());
        }
    }
    if (traitsOf(column).hasSettings) {
        column.bins = entry["bins"].count<std::size_t>(1);
        column.tally = {static_cast<double>(entry["resolution"].number()), entry["batches"].count(1)};
    }
    return column;
}

File fileFrom(const Entry& entry) {
    File file{entry["path"].string(),
              entry["target"].string(),
              {},
              {},
              entry["size"].count<std::uint64_t>(0, maxFileBytes),
              entry["crc32"].count<std::uint32_t>(0)};
    if (file.target == "cpu") {
        file.architecture = entry["architecture"].string();
        file.variant = entry["variant"].string();
    }
    return file;
}

Json numberToJson(long double value, NumberType type) {
    if (!std::isfinite(value)) return nonFiniteNames[std::isnan(value) ? 2 : value < 0];
    if (type >= NumberType::Float32) return static_cast<double>(value);
    return value < 0 ? Json(static_cast<std::int64_t>(value)) : Json(static_cast<std::uint64_t>(value));
}

Json fieldToJson(const Field& field) {
    Json json{{"name", field.name}, {"type", name(field.type)}};
    if (field.components > 0) json["components"] = field.components;
    return json;
}

Json columnToJson(const Column& column) {
    Json json = fieldToJson({column.name, column.type, column.components});
    json["role"] = name(column.role);
    if (column.generator != Generator::Philox) json["generator"] = name(column.generator);
    if (column.role == Role::Stack) json["depth"] = column.depth;
    for (const Field& field : column.fields) json["fields"].push_back(fieldToJson(field));
    Json values;
    for (const long double value : column.defaultValue) values.push_back(numberToJson(value, column.type));
    if (!values.empty()) json["default"] = column.components > 0 ? values : values[0];
    if (traitsOf(column).hasSettings) {
        json.update(
            {{"bins", column.bins}, {"resolution", column.tally.resolution}, {"batches", column.tally.batches}});
    }
    return json;
}

}  // namespace

Manifest parseManifest(std::string_view json, const std::string& origin) {
    if (json.size() > maxManifestBytes) fail(origin, "it is larger than the limit of ", maxManifestBytes, " bytes");
    const Json document = parse(json, origin);
    const Entry root(document, origin);
    Manifest manifest;
    manifest.schema = versionOf(root, "schema", schemaVersion, origin);
    manifest.abi = versionOf(root, "abi", eagleAbiVersion, origin);
    if (root.has("builtWith")) manifest.builtWith = root["builtWith"].string();

    Description& description = manifest.description;
    description.kind = static_cast<Kind>(root["kind"].choice(kindNames));
    description.hasStart = root["start"].flag();
    if (description.kind == Kind::Ode) {
        description.method = root["method"].string();
        description.adaptive = root["adaptive"].flag();
    }
    for (const Entry& column : root["columns"].items(maxColumns)) description.columns.push_back(columnFrom(column));
    for (const Entry& file : root["files"].items(maxFiles)) manifest.files.push_back(fileFrom(file));
    checkDescription(description, origin);
    if (description.kind == Kind::Ode) {
        description.stops = root.has("stops") && root["stops"].flag();
        if (root.has("logs")) description.logs = root["logs"].count<int>(0, maxColumns);
        if (root.has("observed")) description.observed = root["observed"].count(0, maxComponents);
        description.timeType = root.has("time")
                                   ? static_cast<NumberType>(root["time"].choice(eagle::detail::numberTypeNames))
                                   : stateOf(description).type;
    }
    return manifest;
}

std::string toJson(const Manifest& manifest) {
    const Description& description = manifest.description;
    Json json{{"schema", manifest.schema},      {"abi", manifest.abi},           {"builtWith", manifest.builtWith},
              {"kind", name(description.kind)}, {"start", description.hasStart}, {"columns", Json::array()},
              {"files", Json::array()}};
    if (description.kind == Kind::Ode) {
        json.update({{"method", description.method}, {"adaptive", description.adaptive}});
        // A checkpoint knows its plugin by this text, so a manifest without these keys must not gain them.
        if (description.stops) json["stops"] = true;
        if (description.logs > 0) json["logs"] = description.logs;
        if (description.observed) json["observed"] = *description.observed;
        if (description.timeType != stateOf(description).type) json["time"] = name(description.timeType);
    }
    for (const Column& column : description.columns) json["columns"].push_back(columnToJson(column));
    for (const File& file : manifest.files) {
        Json listed{{"path", file.path}, {"target", file.target}, {"size", file.size}, {"crc32", file.crc32}};
        if (file.target == "cpu") listed.update({{"architecture", file.architecture}, {"variant", file.variant}});
        json["files"].push_back(listed);
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace eagle::plugin::detail
