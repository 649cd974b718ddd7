// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ExpressionSql.h"
#include "wavetune/Database/Parameters.h"
#include "wavetune/Support/Lines.h"

#include <cmath>
#include <sqlite3.h>

using namespace wavetune;

static void giveNumber(sqlite3_context *call, double number, bool isWhole) {
  if (!std::isfinite(number))
    sqlite3_result_error(
        call, "has a division by zero, or a power that is too large", -1);
  else if (isWhole && std::abs(number) < 0x1p62)
    sqlite3_result_int64(call, int64_t(number));
  else
    sqlite3_result_double(call, number);
}

/// SQLite's own division gives NULL for a zero, which would pass for false.
static void addFunctions(sqlite3 *connection) {
  using Function = double (*)(double, double, bool);
  static const std::pair<const char *, Function> functions[] = {
      {"quotient",
       [](double a, double b, bool isWhole) {
         return isWhole ? std::trunc(a / b) : a / b;
       }},
      {"floored", [](double a, double b, bool) { return std::floor(a / b); }},
      {"cdiv", [](double a, double b, bool) { return std::ceil(a / b); }},
      {"remainder", [](double a, double b, bool) { return std::fmod(a, b); }},
      {"raised", [](double a, double b, bool) { return std::pow(a, b); }}};
  auto run = [](sqlite3_context *call, int, sqlite3_value **arguments) {
    bool isWhole = sqlite3_value_type(arguments[0]) == SQLITE_INTEGER &&
                   sqlite3_value_type(arguments[1]) == SQLITE_INTEGER;
    double number = (*static_cast<const Function *>(sqlite3_user_data(call)))(
        sqlite3_value_double(arguments[0]), sqlite3_value_double(arguments[1]),
        isWhole);
    giveNumber(call, number, isWhole && number == std::trunc(number));
  };
  for (const auto &[name, function] : functions)
    sqlite3_create_function(
        connection, name, 2, SQLITE_UTF8,
        static_cast<void *>(const_cast<Function *>(&function)), run, nullptr,
        nullptr);
}

static sqlite3 *calculator() {
  static sqlite3 *connection = [] {
    sqlite3 *opened = nullptr;
    sqlite3_open_v2(":memory:", &opened,
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    addFunctions(opened);
    return opened;
  }();
  return connection;
}

struct Expression::State {
  ~State() { sqlite3_finalize(statement); }

  std::string subject;
  std::vector<size_t> reads;
  /// For each of those, the parameter, and its values with their types.
  std::vector<std::pair<Parameter, llvm::json::Array>> inputs;
  sqlite3_stmt *statement = nullptr;
};

Expected<Expression> Expression::parse(StringRef text,
                                       ArrayRef<Parameter> parameters,
                                       StringRef place) {
  Expression expression;
  State &state = *(expression.state = std::make_shared<State>());
  state.subject = (place + ": " + quote(text)).str();
  Expected<ExpressionSql> sql = toSql(text, parameters);
  if (!sql)
    return withContext(state.subject, sql.takeError());
  if (sqlite3_prepare_v2(calculator(), ("SELECT " + sql->text).c_str(), -1,
                         &state.statement, nullptr) != SQLITE_OK)
    return makeError("{0}: {1}", state.subject, sqlite3_errmsg(calculator()));
  state.reads = sql->reads;
  for (size_t index : state.reads)
    state.inputs.emplace_back(parameters[index],
                              llvm::json::Array(llvm::map_range(
                                  parameters[index].values, typedValue)));
  return expression;
}

ArrayRef<size_t> Expression::reads() const { return state->reads; }

Error Expression::errorAt(Levels levels, const llvm::Twine &what) const {
  ParameterValues values;
  for (auto [index, input] : llvm::zip_equal(state->reads, state->inputs))
    values[input.first.name] = input.first.values[levels[index]];
  return makeError("{0} {1}{2}{3}", state->subject, what.str(),
                   values.empty() ? "" : ", at ", toString(values));
}

static void bindValue(sqlite3_stmt *statement, int position,
                      const llvm::json::Value &value) {
  if (std::optional<int64_t> whole = value.getAsInteger())
    sqlite3_bind_int64(statement, position, *whole);
  else if (std::optional<double> real = value.getAsNumber())
    sqlite3_bind_double(statement, position, *real);
  else if (std::optional<StringRef> text = value.getAsString())
    sqlite3_bind_text(statement, position, text->begin(), int(text->size()),
                      SQLITE_STATIC);
  else
    sqlite3_bind_int(statement, position, value.getAsBoolean().value_or(false));
}

Expected<double> Expression::evaluate(Levels levels) const {
  sqlite3_stmt *statement = state->statement;
  sqlite3_reset(statement);
  for (auto [i, index] : llvm::enumerate(state->reads))
    bindValue(statement, int(i) + 1, state->inputs[i].second[levels[index]]);
  if (sqlite3_step(statement) != SQLITE_ROW)
    return errorAt(levels, sqlite3_errmsg(calculator()));
  return sqlite3_column_double(statement, 0);
}
