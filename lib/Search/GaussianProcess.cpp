// A Matérn kernel over all features, plus a term for each alone, plus trends.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "GaussianProcess.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

using namespace wavetune;
using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;
using Eigen::VectorXf;
using llvm::ArrayRef;

/// The deviations of a trend that [0, 1] spans.
constexpr float trendSpan = 8;
/// The variance of the unknown mean.
constexpr float offsetVariance = 1;
/// Keeps the covariance positive definite despite rounding to floats.
constexpr double leastNoise = 1e-3;

namespace {
/// The kernel between some points and one other.
struct Column {
  /// Matérn's scaled distance, and its exponential.
  ArrayXf distance, decay;
  ArrayXf covariance;
};
} // namespace

struct GaussianProcess::State {
  Index width, trends;
  GuidedSettings settings;
  /// Logarithms: each feature's weight in the distance, each feature's own
  /// variance, the Matérn term's variance, and the noise.
  ArrayXd expected, logs;
  /// Adam's running moments.
  ArrayXd momentum, energy;
  int stepsTaken = 0;
  ArrayXf scales;

  ArrayXXf known;
  MatrixXf factor;
  VectorXf coefficients;

  Index signalIndex() const { return 2 * width; }
  Index noiseIndex() const { return 2 * width + 1; }

  ArrayXXf asPoints(ArrayRef<float> rows) const {
    return Eigen::Map<const ArrayXXf>(rows.data(), width,
                                      Index(rows.size()) / width)
        .transpose();
  }

  MatrixXf trendsOf(const ArrayXXf &points) const {
    return (points.rightCols(trends) - 0.5F) * trendSpan;
  }

  VectorXf meanOf(const ArrayXXf &points) const {
    // Eigen offsets a null pointer to reach a row of a matrix with no columns.
    if (trends == 0)
      return VectorXf::Zero(points.rows());
    return trendsOf(points).rowwise().sum() *
           float(settings.priorSlope / double(trends));
  }

  float slopeVariance() const {
    return float(settings.slopeVariance / double(std::max<Index>(trends, 1)));
  }

  /// The variance at any point, but for the trends.
  float flatVariance() const {
    return offsetVariance + scales.segment(width, width + 1).sum();
  }

  /// Compares the first `count` of `points` with row `row` of `others`.
  void compare(const ArrayXXf &points, Index count, const ArrayXXf &others,
               Index row, Column &out) const {
    out.distance.setZero(count);
    out.covariance.setConstant(count, flatVariance() - scales[signalIndex()]);
    for (Index f = 0; f < width; ++f) {
      auto gap = (points.col(f).head(count) - others(row, f)).abs().min(1.0F);
      out.distance += scales[f] * gap.square();
      out.covariance -= scales[width + f] * gap;
    }
    for (Index f = width - trends; f < width; ++f)
      out.covariance +=
          (points.col(f).head(count) - 0.5F) *
          ((others(row, f) - 0.5F) * trendSpan * trendSpan * slopeVariance());
    out.distance = (3 * out.distance).sqrt();
    out.decay = scales[signalIndex()] * (-out.distance).exp();
    out.covariance += (1 + out.distance) * out.decay;
  }

  /// Factors the covariance of `points`. The upper triangle of `decays` gets
  /// what the gradient needs.
  Eigen::LLT<MatrixXd> factorize(const ArrayXXf &points,
                                 ArrayXXf &decays) const {
    Index count = points.rows();
    MatrixXd covariance = MatrixXd::Zero(count, count);
    decays.resize(count, count);
    Column column;
    for (Index i = 0; i < count; ++i) {
      compare(points, i + 1, points, i, column);
      covariance.row(i).head(i + 1) = column.covariance.cast<double>();
      decays.col(i).head(i + 1) = column.decay;
      // The lower triangle is free for the Matérn term itself.
      decays.row(i).head(i) = ((1 + column.distance) * column.decay).head(i);
    }
    covariance.diagonal().array() += leastNoise + scales[noiseIndex()];
    return Eigen::LLT<MatrixXd>(covariance);
  }

  /// Of the log marginal likelihood, by `logs`.
  ArrayXd gradient(const ArrayXXf &points, const VectorXd &residuals) const {
    Index count = points.rows();
    ArrayXXf decays;
    Eigen::LLT<MatrixXd> cholesky = factorize(points, decays);
    MatrixXd inverse = cholesky.solve(MatrixXd::Identity(count, count));
    VectorXd alpha = inverse * residuals;
    ArrayXXf pull = (alpha * alpha.transpose() - inverse).cast<float>();

    ArrayXf sums = ArrayXf::Zero(logs.size());
    ArrayXf decayed(count);
    for (Index i = 1; i < count; ++i) {
      auto above = pull.col(i).head(i);
      decayed.head(i) = above * decays.col(i).head(i);
      for (Index f = 0; f < width; ++f) {
        auto gap = (points.col(f).head(i) - points(i, f)).abs().min(1.0F);
        sums[f] -= 1.5F * (decayed.head(i) * gap.square()).sum();
        sums[width + f] -= (above * gap).sum();
      }
      sums[signalIndex()] += (above * decays.row(i).head(i).transpose()).sum();
    }
    sums.segment(width, width) += pull.sum() / 2;
    sums.tail(2) += pull.matrix().trace() / 2;
    return (sums * scales).cast<double>();
  }

  void climb(const ArrayXd &likelihood) {
    constexpr double rate = 0.15, keepMomentum = 0.6, keepEnergy = 0.95;
    ArrayXd slope = likelihood - (logs - expected) / (settings.weightSpread *
                                                      settings.weightSpread);
    if (!slope.allFinite())
      return;
    momentum = keepMomentum * momentum + (1 - keepMomentum) * slope;
    energy = keepEnergy * energy + (1 - keepEnergy) * slope.square();
    double filled = 1 - std::pow(keepEnergy, ++stepsTaken);
    logs += rate * momentum / ((energy / filled).sqrt() + 0.05);
    logs = logs.min(expected + 6).max(expected - 6);
    scales = logs.exp().cast<float>();
  }

  VectorXd residualsOf(const ArrayXXf &points, ArrayRef<double> targets) const {
    Index count = Index(targets.size());
    return Eigen::Map<const VectorXd>(targets.data(), count) -
           meanOf(points).head(count).cast<double>();
  }

  MatrixXf covarianceWithKnown(const ArrayXXf &points) const {
    MatrixXf result(points.rows(), known.rows());
    Column column;
    for (Index i = 0; i < known.rows(); ++i) {
      compare(points, points.rows(), known, i, column);
      result.col(i) = column.covariance;
    }
    return result;
  }
};

GaussianProcess::GaussianProcess(ArrayRef<double> weights, size_t trends,
                                 const GuidedSettings &settings)
    : state(std::make_unique<State>()) {
  State &s = *state;
  s.width = Index(weights.size() + trends);
  s.trends = Index(trends);
  s.settings = settings;
  ArrayXd start = ArrayXd::Constant(2 * s.width + 2, settings.priorWeight);
  llvm::copy(weights, start.begin());
  start.segment(s.width, s.width) = start.head(s.width) *
                                    settings.additiveVariance /
                                    start.head(s.width).sum();
  start[s.signalIndex()] = 1;
  start[s.noiseIndex()] = settings.noise;
  s.logs = s.expected = start.log();
  s.scales = start.cast<float>();
  s.momentum = s.energy = ArrayXd::Zero(start.size());
}

GaussianProcess::~GaussianProcess() = default;

float GaussianProcess::trendFeature(double score) {
  return std::clamp(0.5F + float(score) / trendSpan, 0.0F, 1.0F);
}

void GaussianProcess::learn(ArrayRef<float> rows, ArrayRef<double> targets,
                            int steps) {
  ArrayXXf points = state->asPoints(rows);
  VectorXd residuals = state->residualsOf(points, targets);
  for (int step = 0; step < steps; ++step)
    state->climb(state->gradient(points, residuals));
}

double GaussianProcess::condition(ArrayRef<float> rows,
                                  ArrayRef<double> targets) {
  State &s = *state;
  s.known = s.asPoints(rows);
  ArrayXXf decays;
  MatrixXd lower = s.factorize(s.known, decays).matrixL();
  // A point that turns out as predicted brings no surprise.
  Index count = Index(targets.size());
  VectorXd surprises = VectorXd::Zero(s.known.rows());
  surprises.head(count) = lower.topLeftCorner(count, count)
                              .triangularView<Eigen::Lower>()
                              .solve(s.residualsOf(s.known, targets));
  VectorXd solved =
      lower.triangularView<Eigen::Lower>().transpose().solve(surprises);
  s.coefficients = solved.cast<float>();
  s.factor = lower.transpose().cast<float>();
  return (lower * surprises + s.meanOf(s.known).cast<double>()).minCoeff();
}

std::vector<Prediction> GaussianProcess::predict(ArrayRef<float> rows) const {
  const State &s = *state;
  ArrayXXf points = s.asPoints(rows);
  MatrixXf cross = s.covarianceWithKnown(points);
  VectorXf means = s.meanOf(points) + cross * s.coefficients;
  s.factor.triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
      cross);
  ArrayXf variances = ArrayXf::Constant(points.rows(), s.flatVariance());
  if (s.trends > 0)
    variances +=
        s.slopeVariance() * s.trendsOf(points).array().square().rowwise().sum();
  variances -= cross.array().square().rowwise().sum();
  std::vector<Prediction> result(points.rows());
  for (Index i = 0; i < points.rows(); ++i)
    result[i] = {means[i], std::sqrt(std::max(variances[i], 1e-6F))};
  return result;
}

std::vector<float> GaussianProcess::predictMeans(ArrayRef<float> rows) const {
  ArrayXXf points = state->asPoints(rows);
  VectorXf means = state->meanOf(points) +
                   state->covarianceWithKnown(points) * state->coefficients;
  return {means.begin(), means.end()};
}
