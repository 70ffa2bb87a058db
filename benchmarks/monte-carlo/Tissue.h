// Photons in layers of tissue: Henyey and Greenstein's scattering, Fresnel faces, roulette, and a tally by radius and
// depth. The two bins after those have what leaves by the top and by the bottom.
#pragma once

#include <eagle/eagle.h>

namespace bench {

struct Layer {
    double top, bottom, freePath, absorbed, anisotropy;
};

template <int Layers> struct Tissue {
    static constexpr int rings = 50;
    static constexpr int levels = 40;
    static constexpr int reflected = rings * levels;
    static constexpr int bins = reflected + 2;
    static constexpr double lightest = 1e-4;

    Layer layers[Layers];
    double refraction;  // of all layers, in air
    double perLength;   // bins in a unit of length

    /// The share that a face reflects, of light that meets it at this cosine.
    EAGLE_HD auto fresnel(const auto& cosine) const {
        const auto beyond = eagle::sqrt(eagle::max(1 - refraction * refraction * (1 - cosine * cosine), 0.0));
        const auto s = (refraction * cosine - beyond) / (refraction * cosine + beyond);
        const auto p = (refraction * beyond - cosine) / (refraction * beyond + cosine);
        return (s * s + p * p) / 2;
    }

    EAGLE_HD auto binOf(const auto& r) const {
        const auto ring = eagle::sqrt(r[0] * r[0] + r[1] * r[1]) * perLength;
        const auto level = r[2] * perLength;
        return eagle::convert<int>(eagle::select(ring < rings - 1, ring, rings - 1.0)) * levels +
               eagle::convert<int>(eagle::select(level < levels - 1, level, levels - 1.0));
    }

    EAGLE_HD static auto deflection(const auto& g, const auto& u) {
        const auto lean = 1 - g + 2 * g * u;  // this form holds at g = 0 too
        return 2 * (1 + g) * (1 + g) * u * (1 - g + g * u) / (lean * lean) - 1;
    }

    /// The direction u, turned by an angle with this cosine, towards the point (c, s) of the unit circle.
    template <class Real>
    EAGLE_HD static eagle::Vec<Real, 3> turned(const eagle::Vec<Real, 3>& u, const Real& cosine, const Real& c,
                                               const Real& s) {
        const Real sine = eagle::sqrt(eagle::abs(1 - cosine * cosine));
        const Real sign = eagle::select(u[2] < 0, Real(-1), Real(1));
        const Real along = sine * (c * u[0] + s * u[1]);
        const Real share = cosine - along / (1 + sign * u[2]);
        return {share * u[0] + sine * c, share * u[1] + sine * s, cosine * u[2] - sign * along};
    }

    /// One flight, to the next collision or face.
    template <class Real>
    EAGLE_HD auto operator()(eagle::Vec<Real, 3>& r, eagle::Vec<Real, 3>& u, Real& weight, Real& layer, auto& random,
                             auto& tally) const {
        using eagle::select;
        const auto own = [&](double Layer::* member) {
            Real value = layers[0].*member;
            for (int k = 1; k < Layers; ++k) value = select(layer == k, layers[k].*member, value);
            return value;
        };
        const auto draws = random.template uniforms<2>();
        const Real flight = random.exponential() * own(&Layer::freePath);
        const Real face = select(u[2] > 0, own(&Layer::bottom), own(&Layer::top));
        const auto meets = eagle::abs(flight * u[2]) > eagle::abs(face - r[2]);
        Real length = flight;
        if (eagle::any(meets)) length = select(meets, (face - r[2]) / u[2], flight);
        r += length * u;

        auto leaves = meets;
        auto bin = binOf(r);
        if (eagle::any(meets)) {
            const Real next = layer + select(u[2] > 0, 1.0, -1.0);
            const auto isOuter = meets && (next < 0 || next == Layers);
            leaves = isOuter && draws[0] > fresnel(eagle::abs(u[2]));
            bin = select(leaves, reflected + eagle::convert<int>(u[2] > 0), bin);
            layer = select(meets && !isOuter, next, layer);
            u[2] = select(isOuter, -u[2], u[2]);
            r[2] = select(meets, face, r[2]);
        }
        const Real lost = select(meets, weight, weight * own(&Layer::absorbed));
        tally.add(bin, lost, leaves || !meets);
        weight = select(meets, weight, weight - lost);

        const auto [s, c] = eagle::sincos(6.283185307179586 * draws[1]);
        u = select(meets, u, turned<Real>(u, deflection(own(&Layer::anisotropy), draws[0]), c, s));
        const auto light = weight < lightest;
        if (!eagle::any(light)) return leaves;
        weight = select(light, 10 * weight, weight);
        return leaves || (light && random.uniform(light) > 0.1);
    }
};

/// The same physics for one photon, with branches.
template <int Layers> struct PlainTissue : Tissue<Layers> {
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
    template <class Random, class Add> EAGLE_HD void operator()(std::size_t /*i*/, Random& random, Add add) const {
        eagle::Vec<double, 3> r{};
        eagle::Vec<double, 3> u{0, 0, 1};
        double weight = 1;
        for (int k = 0;;) {
            const Layer& layer = this->layers[k];
            const double flight = -std::log(random.uniform()) * layer.freePath;
            const double face = u[2] > 0 ? layer.bottom : layer.top;
            if (std::abs(flight * u[2]) > std::abs(face - r[2])) {
                r += (face - r[2]) / u[2] * u;
                r[2] = face;
                if (const int next = k + (u[2] > 0 ? 1 : -1); next >= 0 && next < Layers) {
                    k = next;
                } else if (random.uniform() > this->fresnel(std::abs(u[2]))) {
                    return add(this->reflected + (u[2] > 0), weight);
                } else {
                    u[2] = -u[2];
                }
                continue;
            }
            r += flight * u;
            add(this->binOf(r), weight * layer.absorbed);
            weight -= weight * layer.absorbed;
            const double cosine = this->deflection(layer.anisotropy, random.uniform());
            const double turn = random.uniform();
            const double c = std::cos(6.283185307179586 * turn);
            u = this->turned(u, cosine, c, std::copysign(std::sqrt(1 - c * c), 0.5 - turn));
            if (weight >= this->lightest) continue;
            if (random.uniform() > 0.1) return;
            weight *= 10;
        }
    }
};

}  // namespace bench
