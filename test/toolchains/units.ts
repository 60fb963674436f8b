// Writes a unit's code and its tests in each language. The function `counted` also notes that it has run.
export const json = JSON.stringify;
export const lines = (items, line) => `${items.map((item) => line(...item)).join('\n')}\n`;
export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
/** The files of all units together. */
export const each = (units, filesOf) => Object.assign({}, ...units.map(filesOf));
const functions = ({ code }, count, write) =>
  lines(Object.entries(code), (name, value) => write(name, value, name === 'counted' ? count : ''));
export const titled = ({ name }) => name[0].toUpperCase() + name.slice(1);

const COUNT = "appendFileSync(process.env.RUNS, 'x'); ";
const jsTests = ({ tests }) =>
  lines(tests, (name, call, skip) => `test${skip ? '.skip' : ''}('${name}', () => assert.equal(calc.${call}(), 1));`);

/** `runner` is the module that `test` comes from, unless it is a global. */
export const commonJs = (unit, runner) => ({
  [`${unit.name}.js`]: `const { appendFileSync } = require('node:fs');\n${functions(unit, COUNT, (name, value, count) => `exports.${name} = () => { ${count}return ${value}; };`)}`,
  [`${unit.name}.test.js`]: `${runner ? `const { test } = require('${runner}');\n` : ''}const assert = require('node:assert');\nconst calc = require('./${unit.name}');\n${jsTests(unit)}`,
});

export const typeScript = (unit, runner, from = `../src/${unit.name}`, extension = 'ts') => ({
  [`src/${unit.name}.ts`]: `import { appendFileSync } from 'node:fs';\n${functions(unit, COUNT.replace('RUNS', 'RUNS!'), (name, value, count) => `export function ${name}(): number { ${count}return ${value}; }`)}`,
  [`test/${unit.name}.test.${extension}`]: `import { test } from '${runner}';\nimport * as assert from 'node:assert';\nimport * as calc from '${from}';\n${jsTests(unit)}`,
});

export const pythonCode = (unit) =>
  `import os\n${functions(unit, "print(end='x', file=open(os.environ['RUNS'], 'a'), flush=True); ", (name, value, count) => `def ${name}(): ${count}return ${value}`)}`;

export const pytest = (unit, from = 'calc') =>
  `import pytest\nfrom ${from} import ${unit.name} as code\n${lines(unit.tests, (name, call, skip) => `${skip ? '@pytest.mark.skip\n' : ''}def test_${name}(): assert code.${call}() == 1`)}`;

export const djangoApp = (unit) =>
  inFolder(unit.name, {
    '__init__.py': '',
    'sums.py': pythonCode(unit),
    'tests.py': `from unittest import skip\nfrom django.test import TestCase\nfrom . import sums\nclass Sums(TestCase):\n${lines(unit.tests, (name, call, skips) => `${skips ? ' @skip("")\n' : ''} def test_${name}(self): self.assertEqual(sums.${call}(), 1)`)}`,
  });

export const goModule = (unit) => ({
  'go.mod': `module example.com/${unit.name}\n\ngo 1.20\n`,
  'calc.go': `package calc\nimport "os"\nvar _ = os.Args\n${functions(unit, 'f, _ := os.OpenFile(os.Getenv("RUNS"), os.O_APPEND|os.O_WRONLY, 0); f.WriteString("x"); ', (name, value, count) => `func ${name}() int { ${count}return ${value} }`)}`,
  'calc_test.go': `package calc\nimport "testing"\n${lines(unit.tests, (name, call, skip) => `func Test_${name}(t *testing.T) { ${skip ? 't.Skip(); ' : ''}if got := ${call}(); got != 1 { t.Error("got", got) } }`)}`,
});

const RUST_COUNT =
  'std::io::Write::write(&mut std::fs::File::options().append(true).open(std::env::var("RUNS").unwrap()).unwrap(), b"x").unwrap(); ';

/** The first unit has its tests beside its code, and the second in `tests`. */
export function crate(unit) {
  const code = functions(unit, RUST_COUNT, (name, value, count) => `pub fn ${name}() -> i32 { ${count}${value} }`);
  const tests = (from) =>
    lines(
      unit.tests,
      (name, call, skip) =>
        `    #[test] ${skip ? '#[ignore] ' : ''}fn ${name}() { assert_eq!(${from}::${call}(), 1); }`,
    );
  return {
    'Cargo.toml': `[package]\nname = "calc-${unit.name}"\nversion = "0.1.0"\nedition = "2021"\n`,
    'src/lib.rs': unit.name === 'one' ? `${code}\n#[cfg(test)]\nmod tests {\n${tests('super')}}\n` : code,
    ...(unit.name === 'two' && { 'tests/sums.rs': tests('calc_two') }),
  };
}

const JAVA_COUNT = 'try (var out = new java.io.FileWriter(System.getenv("RUNS"), true)) { out.write("x"); } ';
export const JUNIT_4 = ['import org.junit.*;\nimport static org.junit.Assert.*;', '@Ignore '];
export const JUNIT_5 = [
  'import org.junit.jupiter.api.*;\nimport static org.junit.jupiter.api.Assertions.*;',
  '@Disabled ',
];

export const java = (unit, [imports, skipped], name = titled(unit)) => ({
  [`src/main/java/com/example/${name}.java`]: `package com.example;\nclass ${name} {\n${functions(unit, JAVA_COUNT, (call, value, count) => `  static int ${call}() throws Exception { ${count}return ${value}; }`)}}\n`,
  [`src/test/java/com/example/${name}Test.java`]: `package com.example;\n${imports}\npublic class ${name}Test {\n${lines(unit.tests, (title, call, skip) => `  ${skip ? skipped : ''}@Test public void ${title}() throws Exception { assertEquals(1, ${name}.${call}()); }`)}}\n`,
});

const rubyCode = (unit) => ({
  [`lib/${unit.name}.rb`]: `module ${titled(unit)}\n${functions(unit, "File.write(ENV['RUNS'], 'x', mode: 'a'); ", (name, value, count) => `  def self.${name}; ${count}${value}; end`)}end\n`,
});
export const rspec = (unit) => ({
  ...rubyCode(unit),
  [`spec/${unit.name}_spec.rb`]: `require '${unit.name}'\nRSpec.describe ${titled(unit)} do\n${lines(unit.tests, (name, call, skip) => `  ${skip ? 'x' : ''}it('${name}') { expect(described_class.${call}).to eq(1) }`)}end\n`,
});
export const minitest = (unit) => ({
  ...rubyCode(unit),
  [`test/${unit.name}_test.rb`]: `require 'minitest/autorun'\nrequire '${unit.name}'\nclass ${titled(unit)}Test < Minitest::Test\n${lines(unit.tests, (name, call, skip) => `  def test_${name}; ${skip ? 'skip; ' : ''}assert_equal 1, ${titled(unit)}.${call}; end`)}end\n`,
});

export const php = (unit) => ({
  [`src/${titled(unit)}.php`]: `<?php\n${functions(unit, '', (name, value) => `function ${name}() { return ${value}; }`)}`,
  [`tests/${titled(unit)}Test.php`]: `<?php\nrequire_once __DIR__ . '/../src/${titled(unit)}.php';\nclass ${titled(unit)}Test extends PHPUnit\\Framework\\TestCase {\n${lines(unit.tests, (name, call, skip) => `  function test_${name}() { ${skip ? '$this->markTestSkipped(); ' : ''}$this->assertSame(1, ${call}()); }`)}}\n`,
});

/** Each test is a program. */
export const c = (unit) => ({
  [`src/${unit.name}.c`]: functions(unit, '', (name, value) => `int ${name}(void) { return ${value}; }`),
  ...each(unit.tests, ([name, call]) => ({
    [`tests/${name}.c`]: `#include <stdio.h>\nint ${call}(void);\nint main(void) { printf("got %d", ${call}()); return ${call}() != 1; }\n`,
  })),
});

export const csharp = (unit) => ({
  [`src/Calc/${titled(unit)}.cs`]: `public static class ${titled(unit)} {\n${functions(unit, '', (name, value) => `  public static int ${name}() => ${value};`)}}\n`,
  [`Calc.Tests/${titled(unit)}Tests.cs`]: `namespace Calc.Tests;\npublic class ${titled(unit)}Tests {\n${lines(unit.tests, (name, call, skip) => `  [Fact(Skip = ${Boolean(skip)})] public static int ${name}() => ${titled(unit)}.${call}();`)}}\n`,
});
