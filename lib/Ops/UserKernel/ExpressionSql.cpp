// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ExpressionSql.h"

#include "wavetune/Database/Parameters.h"
#include "wavetune/Support/Lines.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

constexpr size_t maxBytes = 1024, maxSqlBytes = 1 << 15;
constexpr int maxDepth = 24;

namespace {
enum Level : uint8_t {
  Or,
  And,
  Not,
  Compare,
  BitOr,
  BitAnd,
  Shift,
  Sum,
  Product,
  Sign,
  Power
};

struct Operator {
  StringRef spelling;
  Level level;
  const char *sql;
};

struct Term {
  std::string sql;
  bool mayBeText = false;
};

struct Translator {
  Expected<Term> expression(Level least);
  Expected<Term> operand();
  Expected<Term> call(StringRef function);
  Expected<Term> name(StringRef word);
  const Operator *nextOperator();
  bool take(StringRef token);
  Error expected(StringRef what) const {
    return makeError("expected {0} at {1}", what,
                     rest.empty() ? "the end" : quote(rest));
  }

  StringRef rest;
  ArrayRef<Parameter> parameters;
  std::vector<size_t> reads = {};
  int depth = 0;
};
} // namespace

/// A longer spelling comes before its start. CASE evaluates only what it needs.
static const Operator operators[] = {
    {"or", Or, "CASE WHEN {0} THEN 1 ELSE {1}!=0 END"},
    {"||", Or, "CASE WHEN {0} THEN 1 ELSE {1}!=0 END"},
    {"and", And, "CASE WHEN {0} THEN {1}!=0 ELSE 0 END"},
    {"&&", And, "CASE WHEN {0} THEN {1}!=0 ELSE 0 END"},
    {"<<", Shift, "{0}<<{1}"},
    {">>", Shift, "{0}>>{1}"},
    {"==", Compare, "{0}={1}"},
    {"=", Compare, "{0}={1}"},
    {"!=", Compare, "{0}!={1}"},
    {"<=", Compare, "{0}<={1}"},
    {">=", Compare, "{0}>={1}"},
    {"<", Compare, "{0}<{1}"},
    {">", Compare, "{0}>{1}"},
    {"|", BitOr, "{0}|{1}"},
    {"&", BitAnd, "{0}&{1}"},
    {"+", Sum, "{0}+{1}"},
    {"-", Sum, "{0}-{1}"},
    {"**", Power, "raised({0},{1})"},
    {"*", Product, "{0}*{1}"},
    {"//", Product, "floored({0},{1})"},
    {"/", Product, "quotient({0},{1})"},
    {"%", Product, "remainder({0},{1})"}};

static bool isInWord(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.';
}

static Error needNumber(const Term &term) {
  return term.mayBeText ? makeError("text can only be compared, with == or !=")
                        : Error::success();
}

bool Translator::take(StringRef token) {
  rest = rest.ltrim();
  bool isThere = isInWord(token.front())
                     ? rest.take_while(isInWord).equals_insensitive(token)
                     : rest.starts_with(token);
  rest = rest.drop_front(isThere ? token.size() : 0);
  return isThere;
}

const Operator *Translator::nextOperator() {
  llvm::scope_exit stay([&, before = rest] { rest = before; });
  const auto *found = llvm::find_if(
      operators, [&](const Operator &each) { return take(each.spelling); });
  return found == std::end(operators) ? nullptr : found;
}

Expected<Term> Translator::call(StringRef function) {
  constexpr StringRef functions[] = {"abs", "cdiv", "max", "min"};
  if (!llvm::is_contained(functions, function))
    return unknownName("function", function, functions);
  std::vector<std::string> arguments;
  do {
    WT_TRY(Term argument, expression(Or));
    WT_CHECK(needNumber(argument));
    arguments.push_back(argument.sql);
  } while (take(","));
  if (!take(")"))
    return expected("')'");
  return Term{function.str() + "(" + llvm::join(arguments, ",") + ")"};
}

Expected<Term> Translator::name(StringRef word) {
  auto names = llvm::map_to_vector(
      parameters, [](const Parameter &p) { return StringRef(p.name); });
  size_t index = llvm::find(names, word) - names.begin();
  if (index == names.size()) {
    if (std::optional<bool> truth = typedValue(word).getAsBoolean())
      return Term{*truth ? "1" : "0"};
    return unknownName("parameter", word, names);
  }
  if (!llvm::is_contained(reads, index))
    reads.push_back(index);
  return Term{"?" +
                  std::to_string(llvm::find(reads, index) - reads.begin() + 1),
              llvm::any_of(parameters[index].values, [](StringRef value) {
                return typedValue(value).getAsString().has_value();
              })};
}

Expected<Term> Translator::operand() {
  for (auto [spelling, level, sql] : {Operator{"not", Not, "(NOT {0})"},
                                      {"!", Sign, "(NOT {0})"},
                                      {"-", Sign, "(-{0})"}}) {
    if (!take(spelling))
      continue;
    WT_TRY(Term inner, expression(level));
    WT_CHECK(needNumber(inner));
    return Term{llvm::formatv(sql, inner.sql)};
  }
  if (take("(")) {
    WT_TRY(Term inner, expression(Or));
    return take(")") ? Expected<Term>(inner) : expected("')'");
  }
  for (StringRef mark : {"'", "\""}) {
    if (!take(mark))
      continue;
    if (!rest.contains(mark))
      return expected("a closing quote");
    auto [text, after] = rest.split(mark);
    rest = after;
    return Term{"CAST(x'" + llvm::toHex(text) + "' AS TEXT)",
                /*mayBeText=*/true};
  }
  StringRef word = rest.take_while(isInWord);
  if (word.empty() ||
      (llvm::isDigit(word.front()) && !typedValue(word).getAsNumber()))
    return expected("a number, a parameter or '('");
  rest = rest.drop_front(word.size());
  if (typedValue(word).getAsNumber())
    return Term{word.str()};
  return take("(") ? call(word) : name(word);
}

Expected<Term> Translator::expression(Level least) {
  llvm::scope_exit leave([&] { --depth; });
  if (++depth > maxDepth)
    return makeError("it may be nested at most {0} deep", maxDepth);
  WT_TRY(Term left, operand());
  // In `a < b < c`, the middle is compared with both ends.
  std::optional<Term> middle;
  for (const Operator *op; (op = nextOperator()) && op->level >= least;) {
    take(op->spelling);
    WT_TRY(Term right,
           expression(op->level == Power ? Sign : Level(op->level + 1)));
    bool isChained = middle && op->level == Compare;
    const Term &first = isChained ? *middle : left;
    if (!op->spelling.ends_with("=") || op->spelling.find_first_of("<>") == 0)
      WT_CHECK(needNumber(first.mayBeText ? first : right));
    std::string sql =
        llvm::formatv("({0})", llvm::formatv(op->sql, first.sql, right.sql));
    left = {isChained ? "(" + left.sql + " AND " + sql + ")" : sql};
    middle = op->level == Compare ? std::optional(right) : std::nullopt;
    if (left.sql.size() > maxSqlBytes)
      return makeError("it is too long; split it");
  }
  return left;
}

Expected<ExpressionSql> wavetune::toSql(StringRef text,
                                        ArrayRef<Parameter> parameters) {
  if (text.size() > maxBytes)
    return makeError("an expression may have at most {0} bytes", maxBytes);
  Translator translator = {text, parameters};
  WT_TRY(Term whole, translator.expression(Or));
  if (!translator.rest.trim().empty())
    return translator.expected("an operator");
  WT_CHECK(needNumber(whole));
  return ExpressionSql{whole.sql, translator.reads};
}
