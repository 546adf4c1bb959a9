// `cliffless powmod` as a user runs it. The expected values are Python's.
#include "command.hpp"
#include "numbers/powmod_batch.hpp"

namespace {

using testing::IsSubstring;

class PowmodCommand : public Command {
 protected:
  std::string answers_to(const std::string& text, const std::string& flags = "") {
    write("in", text);
    EXPECT_EQ(run("powmod in " + flags), 0) << text;
    EXPECT_EQ(read("err"), "");
    return read("out");
  }

  /// The line comes third, after one that must still be answered and before one that must not.
  void expect_bad_line(const std::string& line, const std::string& message) {
    write("in", "2 10 1000\r\n\r\n" + line + "\n3 3 5\n");
    EXPECT_EQ(run("powmod in"), 1) << line;
    EXPECT_EQ(read("out"), "24\n") << line;
    EXPECT_PRED_FORMAT2(IsSubstring, "'in', line 3: ", read("err"));
    EXPECT_PRED_FORMAT2(IsSubstring, message, read("err"));
  }
};

TEST_F(PowmodCommand, PrintsWhatPythonWould) {
  const std::string text =
      "5 1 3\n0 0 1\n0 0 7\n-2 3 7\n-0x15 1 7\n+010 -0 0X10\n"
      "2 64 0xFFFFffffFFFFffffFFFF\n-1 1 100000000000000000000000000000\n";
  EXPECT_EQ(answers_to(text),
            "2\n0\n1\n6\n0\n1\n18446744073709551616\n" + std::string(29, '9') + '\n');
  EXPECT_EQ(answers_to(text, "--hex --device cpu --threads 3"),
            "0x2\n0x0\n0x1\n0x6\n0x0\n0x1\n0x10000000000000000\n0x1431e0fae6d7217ca9fffffff\n");
  EXPECT_EQ(answers_to(""), "");
}

TEST_F(PowmodCommand, TakesFilesAsPeopleSaveThem) {
  for (const char* text : {
           "2 10 1000\n3 4 7",
           "  2\t10\t\t1000 \n\n \t\n3   4 7\n",
           "base,exponent,modulus\r\n2,10,1000\r\n,,\r\n3, 4, 7,\r\n",
           "\xef\xbb\xbf\"base\";\"exp\";\"mod\"\r\"2\";\"10\";\" 1000\"\r'3';'4;=\"7\"\r",
           "\ufeff2,10,1000\n3;4;7\n",
           "# it's 1 \"comment\n2 10 1000 # 5 5\n// another\n3 4 7#\n",
           "sep=;\nBase;Exp;Mod\n2;10;1000\nBase;Exp;Mod\n3;4;7\n",
           "modulus,base,exponent\n1000,2,10\n7,3,4\n",
           ",base,exponent,modulus\n0,2,10,1000\n1,3,4,7\n",
           "id;mod;a note;base;exp\n;1000;\"a; b\";2;10\n# none\n2;7;No. #1, or 2;3;4;;\n",
           "the exponent;the modulus;the base\n10;1000;2\n4;7;3\n",
           "# modulus base exponent\n1000 2 10\n7 3 4\n",
           "\"Modulus (n)\",\"Base (m)\",\"Exponent (e)\"\n1000,2,10\n7,3,4\n",
           "Modulus (n): Base (m): Exponent:\u00a0\n1000 2 10\n7 3 4\n",
           "modulus_hex,bases,public exponent\n0x3e8,2,10\n7,3,4\n",
           "modulus bits,moduli,base,exp\n10,1000,2,10\n3,7,3,4\n",
           "mod\t\tbase\texp\n1000\t2\t10\n7\t\t3\t4\n",
           "\u2116\tbase\texp\tmod\n1\t2\t10\t1000\n2\t3\t4\t7\n",
           "Run #,mod,base,exp\n1,1000,2,10\n2,7,3,4\n",
           "note,mod,base,exp\n\"two\nlines\",1000,2,10\n,7,3,4\n",
           "id mod base exp  # mine\n1 1000 2 10\n2 7 3 4\n",
           "mod,base,exp,\n1000,2,10,slow\n7,3,4,\n",
           "2\t10 1000\n3,4,7,#TODO\n",
           "Test vectors,,\n\n2,10,1000\n3,4,7\n",
           "RSA, DSA, DH\nExported on 5 Jan 2024\nmod,base,exp\n1000,2,10\n7,3,4\n",
           "# Source: mine\n# made by hand, for a test\n// m,e,b\n2 10 1000\n3 4 7\n",
           "Test vectors for RSA\nExported on 5 Jan 2024\n2 10 1000\n3 4 7\n",
           "Each base to its exponent by modulus\nRun 2\n2 10 1000\n3 4 7\n",
           "# my test data\n# mod base exp result\n# n e m\n1000 2 10 24\n7 3 4 4\n",
           "# n e m c\nRSA test vectors\nmod base exp\n1000 2 10\n7 3 4\n",
           "########\n#### 1 ####\n#1,2,3\n#\t1\t2\t3\n2 10 1000\n3 4 7\n",
       }) {
    EXPECT_EQ(answers_to(text), "24\n4\n") << text;
  }
}

TEST_F(PowmodCommand, RefusesByNameAHeaderThatItDoesNotUnderstand) {
  for (const std::string header : {"m,e,b",
                                   "c,n,d",
                                   "b;e;m",
                                   "x1;x2;x3",
                                   "m e b",
                                   "msg key prime",
                                   "Msg Key Prime",
                                   "message,exponent,modulus",
                                   "modulus bits,exp,base",
                                   "id,c,n,d",
                                   "n,d",
                                   "cipher text  secret key  big prime",
                                   "the modulus and then the base",
                                   "# m,e,b",
                                   "# c n d",
                                   "# n e m c",
                                   "## n e m",
                                   "(n) (e) (m)",
                                   "# prime key message",
                                   "# public modulus, public key, message",
                                   "Prime key message",
                                   "prime key msg result",
                                   "the prime,the key,the message",
                                   "number to raise  key  prime",
                                   "# first the modulus and last the base",
                                   "ff ab 7",
                                   "# message, key, prime",
                                   "# columns: modulus, exponent, base",
                                   "NaN,NaN,NaN",
                                   "#NUM!,#NUM!,#NUM!",
                                   "ff ab cd",
                                   "base=2 exp=3 mod=5"}) {
    write("in", "Tests\n" + header + "\n# by me\n5,3,2\n");
    expect_refusal("powmod in", 1, ("line 2: the header '" + header + "' is not").c_str());
  }
}

TEST_F(PowmodCommand, LetsNoCommentVouchForAPlainHeader) {
  for (const char* text : {"# base,exponent,modulus\nmodulus,exponent,message\n7,3,5\n",
                           "prime key message\n# base exponent modulus\n7 3 5\n"}) {
    write("in", text);
    expect_refusal("powmod in", 1, "message' is not understood");
  }
}

TEST_F(PowmodCommand, RefusesARowThatIsShorterThanItsHeader) {
  for (const char* text :
       {"id,base,exponent,modulus,expected\n5,3,7,6\n", "base exp mod expected\n5 7 6\n",
        "id base exp mod\n5\t3\t7\n", "# base,exp,mod,expected\n5,7,6\n"}) {
    write("in", text);
    expect_refusal("powmod in", 1, "line 2: it has cells for");
  }
  EXPECT_EQ(answers_to("id,base,exponent,modulus,expected\n,5,3,7,\n"), "6\n");
}

TEST_F(PowmodCommand, LetsNoCommentBelowAHeaderOrARowChangeTheOrder) {
  EXPECT_EQ(answers_to("2,3,5\n# modulus, exponent, base\n2,3,5\n# m,e,b\n2,3,5\n"), "3\n3\n3\n");
  EXPECT_EQ(answers_to("mod,exp,base\n# base, exponent, modulus\n5,3,2\n"), "3\n");
  EXPECT_EQ(answers_to("# mod exp base\n5 3 2\n# base exp mod\n5 3 2\n"), "3\n3\n");
  EXPECT_EQ(answers_to("# modulus,exponent,base\n# base,exponent,modulus\n7,3,5\n"), "6\n");
}

TEST_F(PowmodCommand, TakesNegativeExponents) {
  EXPECT_EQ(
      answers_to(
          "2 -1 7\n2 1 7\n-3 -0x3 10\n5 -2 1\n4 -0 8\n3 -1 0x100000000000000000000000000000000\n"),
      "4\n2\n7\n0\n1\n226854911280625642308916404954512140971\n");
}

TEST_F(PowmodCommand, NamesABadLineAndItsFault) {
  expect_bad_line("1.2E+30,3,7", "the base '1.2E+30' is in scientific notation, so a spreadsheet");
  expect_bad_line("2;3;1,2E+30", "the modulus '1,2E+30' is in scientific notation");
  expect_bad_line("2 1e5 7", "the exponent '1e5' is in scientific notation");
  expect_bad_line("#NUM!,3,7", "the base '#NUM!'");
  expect_bad_line("#ZAHL!;3;7", "the base '#ZAHL!'");
  expect_bad_line("#N/A 3 7", "the base '#N/A'");
  expect_bad_line("########,3,7", "the base '########'");
  expect_bad_line("2 3", "the modulus is missing");
  expect_bad_line("2,,3", "the exponent is missing");
  expect_bad_line("2,,10,1000", "more cells than columns: '1000'");
  expect_bad_line("2;;1 009", "the base '2;;1'");
  expect_bad_line("2;3;1 009", "'1 009' is not a whole number in plain digits");
  expect_bad_line("1,000 7", "'1,000' is not a whole number in plain digits");
  expect_bad_line("1 2 3 4", "more cells than columns: '4'");
  expect_bad_line("\u22122 3 7", "a typeset minus sign");
  expect_bad_line("now the modulus is under the base and exponent", "more cells than columns");
  expect_bad_line("\"1,000\",3,7", "'1,000' is not a whole number in plain digits");
  expect_bad_line("2.5 3 7", "'2.5' is not a whole number");
  expect_bad_line("2 3 ff", "hexadecimal needs 0x");
  expect_bad_line("2 3 0x", "'0x' is not a whole number");
  expect_bad_line("--2 3 7", "'--2' is not a whole number");
  expect_bad_line("x y z", "the base 'x'");
  expect_bad_line("2 3 7\x1b[0m", "'7\\x1b[0m'");
  expect_bad_line("2 3 0x00", "the modulus is zero");
  expect_bad_line("2 -1 8", "the exponent is negative, and the base has no inverse");
  expect_bad_line("2 1 -7", "the modulus '-7' is negative");
  expect_bad_line(std::string(70'000, '1'), "longer than 65536 bytes");
}

TEST_F(PowmodCommand, TakesNumbersUpToTheLimits) {
  const std::string widest = "0x" + std::string(4096, 'f');
  const std::string modulus = "0x" + std::string(2048, 'f');
  EXPECT_EQ(answers_to(fmt::format("-2 1 {0}\n{1} 2 {0}\n2 {1} 3\n", modulus, widest), "--hex"),
            "0x" + std::string(2047, 'f') + "d\n0x0\n0x2\n");
  expect_bad_line("2 3 0x1" + std::string(2048, '0'),
                  "modulus has 8193 bits, past the limit of 8192");
  expect_bad_line("2 0x1" + std::string(4096, '0') + " 3", "exponent has 16385 bits");
}

TEST_F(PowmodCommand, SkipsNoFirstLineThatMayBeData) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, const char*>>{
           {"1.2E+30 3 7\n2 3 5\n", "line 1: the base"},
           {"two 3 7\n2 3 5\n", "line 1: the base"},
           {"deadbeef ff abc\n2 3 5\n", "line 1: the header"},
           {"base,exp,mod,note\n1,000,3,7,x\n", "line 2: it has more cells than columns"},
           {"base,exp,mod,\n1,000,3,7,\n", "line 2: it has more cells than columns"},
           {"base,exp,mod,note\n,,,x\n", "line 2: it has cells only in columns that are ignored"},
           {"base,exp,mod,power\n", "line 1: two columns are exponent"},
           {"base,exp,mod,note\n2,,3,7\n", "line 2: the exponent is missing"},
           {"\nhello\n", "no row of numbers follows 'hello'"},
           {"\uff12 \uff13 \uff15\n2 3 5\n", "line 1: the header"},
           {std::string("\xff\xfe"
                        "2\0 \0",
                        6),
            "UTF-16"}}) {
    write("in", text);
    expect_refusal("powmod <in", 1, message);
  }
}

TEST_F(PowmodCommand, KeepsTheOrderOfManyLinesOfMixedWidths) {
  std::string text;
  std::string expected;
  for (int line = 0; line < 20'000; ++line) {
    text += fmt::format("{} 2 0x1{}1\r\n", line,
                        std::string(line % 97 == 0 ? 300 : 8 + line % 40, '0'));
    expected += fmt::format("{}\n", line * line);
  }
  EXPECT_TRUE(answers_to(text) == expected);
  ASSERT_EQ(shell("cat in | \"$cliffless\" powmod -"), 0);
  EXPECT_TRUE(read("out") == expected);
}

TEST_F(PowmodCommand, AnswersWhileTheInputStaysOpen) {
  // The second line is sent only after the first one's answer.
  EXPECT_EQ(shell("mkfifo back; { printf '2 10 1000\\n# wait\\n3'; read first; echo \" 1 $first\"; "
                  "exec >&-; cat >second; } <back | timeout 20 \"$cliffless\" powmod >back; true"),
            0);
  EXPECT_EQ(read("second"), "3\n") << read("err");
}

TEST_F(PowmodCommand, StreamsAnEndlessInput) {
  EXPECT_EQ(shell("yes 2 10 1000 | timeout 20 \"$cliffless\" powmod | head -n 2"), 0);
  EXPECT_EQ(read("out"), "24\n24\n");
  EXPECT_EQ(shell("yes hello | timeout 20 \"$cliffless\" powmod"), 1);
  EXPECT_EQ(shell("yes 1 | tr -d '\\n' | timeout 20 \"$cliffless\" powmod"), 1);
}

TEST_F(PowmodCommand, ReportsFilesThatWillNotServe) {
  write("in", "2 3 5\n");
  expect_refusal("powmod missing", 1, "cannot read 'missing': No such file");
  expect_refusal("powmod .", 1, "cannot read '.': Is a directory");
  expect_refusal("powmod in >/dev/full", 1, "cannot write the results: No space");
  expect_refusal("powmod in --device cuda", 1, "no CUDA device");
  expect_refusal("powmod in in", 2, "not expected");
}

TEST(PowmodBatch, KeepsAWideItemFromTheNarrowOnes) {
  using cliffless::numbers::Limbs;
  const Limbs narrow(1, 7);
  const std::vector<cliffless::numbers::PowmodItem> items = {{narrow, narrow, narrow},
                                                             {narrow, narrow, Limbs(256, 7)},
                                                             {narrow, Limbs(512, 7), narrow},
                                                             {Limbs(2, 7), {}, Limbs(3, 7)}};
  EXPECT_EQ(cliffless::numbers::group_by_width(items),
            (std::vector<std::vector<std::size_t>>{{0, 3}, {2}, {1}}));
}

}  // namespace
