import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getCargo, getGo } from '../../scripts/runners';
import { getDebian, getDotnet, getGradle, getNextest } from './tools';
import {
  c,
  commonJs,
  crate,
  csharp,
  each,
  goModule,
  inFolder,
  JUNIT_4,
  JUNIT_5,
  java,
  json,
  lines,
  minitest,
  php,
  rspec,
} from './units';

const cargoWorkspace =
  (more) =>
  (...units) => ({
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
    ...each(units, (unit) => inFolder(`crates/${unit.name}`, crate(unit))),
    ...more,
  });

// Java's libraries and Maven's plugins come from Debian's packages, so these tests need no network.
const REPOSITORY = '/usr/share/maven-repo';
const newest = (path) =>
  readdirSync(join(REPOSITORY, path))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
const plugin = (name) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${newest(`org/apache/maven/plugins/maven-${name}-plugin`)}</version></plugin>`;
const pom = (name, body) =>
  `<project>\n<modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>${name}</artifactId><version>1</version>\n${body}\n</project>\n`;
const parent = (name) =>
  `<parent><groupId>com.example</groupId><artifactId>${name}</artifactId><version>1</version></parent>`;
const modules = (...names) =>
  `<packaging>pom</packaging><modules>${names.map((name) => `<module>${name}</module>`).join('')}</modules>`;
const mavenRoot = (body = '') => ({
  '.gitignore': 'target\n',
  '.mvn/maven.config': '--settings=.mvn/settings.xml\n',
  '.mvn/settings.xml': `<settings><localRepository>\${env.REPOSITORY}</localRepository><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file://${REPOSITORY}</url></mirror></mirrors></settings>`,
  'pom.xml': pom(
    'all',
    `${body}<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency></dependencies>
<build><plugins>${['resources', 'compiler', 'surefire'].map(plugin).join('')}</plugins></build>`,
  ),
});
/** Java starts sooner if it does not optimise. */
const QUICK = { JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' };
const maven = {
  tools: [getDebian],
  warm: true,
  variables: (home) => ({ ...QUICK, REPOSITORY: join(home, 'repository') }),
};

const GRADLE_BUILD = `plugins { id 'java' }
dependencies { testImplementation fileTree('/usr/share/java') { include 'junit-jupiter-api.jar', 'junit-jupiter-engine.jar', 'junit-platform-commons.jar', 'junit-platform-engine.jar', 'junit-platform-launcher.jar', 'opentest4j.jar', 'apiguardian-api.jar', 'open-test-reporting-*.jar' } }
test {
  useJUnitPlatform()
  failFast = true
}
`;
const gradle = (more) => ({
  tools: [getDebian, getGradle],
  variables: (home) => ({ ...QUICK, GRADLE_USER_HOME: join(home, 'gradle') }),
  files: (...units) => ({
    '.gitignore': 'build\n.gradle\n',
    'settings.gradle': "rootProject.name = 'all'\ninclude 'one', 'libs:two'\n",
    'gradle.properties': 'org.gradle.caching=true\norg.gradle.configuration-cache=true\n',
    ...each(units, (unit) =>
      inFolder(unit.name === 'one' ? 'one' : 'libs/two', { 'build.gradle': GRADLE_BUILD, ...java(unit, JUNIT_5) }),
    ),
  }),
  ...more,
});

const csproj = (properties, items = '') =>
  `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework><UseAppHost>false</UseAppHost>${properties}</PropertyGroup><ItemGroup>${items}</ItemGroup></Project>\n`;

export const OTHERS = {
  'go.work': {
    suite: '(cd one && go test ./...); (cd two && go test ./...)',
    tools: [getGo],
    files: (...units) => ({
      'go.work': 'go 1.20\n\nuse (\n\t./one\n\t./two\n)\n',
      ...each(units, (unit) => inFolder(unit.name, goModule(unit))),
    }),
  },
  'go.work that leaves a module out': {
    suite: '(cd one && go test ./...); (cd two && GOWORK=off go test ./...)',
    tools: [getGo],
    files: (...units) => ({
      'go.work': 'go 1.20\n\nuse ./one\n',
      ...each(units, (unit) => inFolder(unit.name, goModule(unit))),
    }),
  },
  'api/ in Go and web/ in JavaScript': {
    suite: '(cd api && go test ./...); (cd web && npm test)',
    tools: [getGo],
    files: (one, two) => ({
      ...inFolder('api', goModule(one)),
      ...inFolder('web', { 'package.json': json({ scripts: { test: 'node --test' } }), ...commonJs(two, 'node:test') }),
    }),
  },
  'a workspace of cargo': {
    suite: 'cargo test --workspace',
    tools: [getCargo],
    warm: true,
    narrows: false,
    files: cargoWorkspace(),
  },
  nextest: {
    suite: 'cargo nextest run --workspace',
    tools: [getCargo, getNextest],
    narrows: false,
    files: cargoWorkspace({
      '.config/nextest.toml':
        '[profile.default]\nretries = 1\nstatus-level = "fail"\n[profile.default.junit]\npath = "junit.xml"\n',
    }),
  },
  'Maven with one module': {
    ...maven,
    suite: 'mvn -B test',
    files: (...units) => ({ ...mavenRoot(), ...each(units, (unit) => java(unit, JUNIT_4)) }),
  },
  'Maven with nested modules whose classes have one name': {
    ...maven,
    suite: 'mvn -B test -Dmaven.test.failure.ignore',
    narrows: false,
    files: (one, two) => ({
      ...mavenRoot(modules('one', 'libs')),
      ...inFolder('one', { 'pom.xml': pom('one', parent('all')), ...java(one, JUNIT_4, 'Calc') }),
      'libs/pom.xml': pom('libs', parent('all') + modules('two')),
      ...inFolder('libs/two', { 'pom.xml': pom('two', parent('libs')), ...java(two, JUNIT_4, 'Calc') }),
    }),
  },
  'Gradle with subprojects': gradle({ suite: 'gradle test --continue --no-daemon', warm: true }),
  // The wrapper takes its Gradle from the one that is installed.
  'Gradle’s wrapper': gradle({
    suite: './gradlew test --continue --no-daemon',
    install: `jar -c0Mf "$RUNS.zip" -C "$(dirname "$(realpath "$(type -P gradle)")")/../.." "$(basename "$(realpath "$(dirname "$(realpath "$(type -P gradle)")")/..")")"
      gradle --no-daemon wrapper --no-validate-url --gradle-distribution-url "file://$RUNS.zip"`,
  }),
  RSpec: {
    suite: 'rspec',
    tools: [getDebian],
    files: (...units) => ({ '.rspec': '--fail-fast\n', ...each(units, rspec) }),
  },
  'RSpec through Bundler': {
    suite: '(cd api && bundle exec rspec)',
    tools: [getDebian],
    install: '(cd api; bundle install --local)',
    files: (...units) => inFolder('api', { Gemfile: "gem 'rspec'\n", ...each(units, rspec) }),
  },
  minitest: {
    suite: 'rake test',
    tools: [getDebian],
    narrows: false,
    files: (...units) => ({
      Rakefile: "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }\n",
      ...each(units, minitest),
    }),
  },
  PHPUnit: {
    suite: 'phpunit --log-junit proof-junit.xml',
    tools: [getDebian],
    narrows: false,
    files: (...units) => ({
      'phpunit.xml':
        '<phpunit><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
      ...each(units, php),
    }),
  },
  CTest: {
    suite: 'cmake -B proof-build && cmake --build proof-build && ctest --test-dir proof-build --output-junit junit.xml',
    tools: [getDebian],
    install: 'cmake -B build; cmake --build build',
    narrows: false,
    files: (...units) => ({
      '.gitignore': 'build\n',
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.21)\nproject(calc C)\nadd_library(calc src/one.c src/two.c)\nenable_testing()\nadd_subdirectory(tests)\n`,
      'tests/CMakeLists.txt': lines(
        units.flatMap(({ tests }) => tests),
        (name, _, skip) =>
          `add_executable(${name} ${name}.c)\ntarget_link_libraries(${name} calc)\nadd_test(NAME ${name} COMMAND ${name})${skip ? `\nset_tests_properties(${name} PROPERTIES DISABLED ON)` : ''}`,
      ),
      ...each(units, c),
    }),
  },
  // xunit and its like come only from NuGet. So the test platform of the SDK runs a small framework of our own.
  'dotnet test': {
    suite: 'dotnet test',
    tools: [getDotnet],
    install: 'dotnet new sln --name Calc; dotnet sln add src/Calc Calc.Tests',
    variables: (home) => ({
      DOTNET_CLI_HOME: home,
      DOTNET_CLI_TELEMETRY_OPTOUT: '1',
      DOTNET_NOLOGO: '1',
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    }),
    narrows: false,
    files: (...units) => ({
      '.gitignore': 'bin\nobj\n',
      'nuget.config': '<configuration><packageSources><clear/></packageSources></configuration>',
      'src/Calc/Calc.csproj': csproj(''),
      'Calc.Tests/Calc.Tests.csproj': csproj(
        '<IsTestProject>true</IsTestProject><AssemblyName>Calc.TestAdapter</AssemblyName><GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles>',
        '<ProjectReference Include="../src/Calc/Calc.csproj"/><Reference Include="$(MSBuildExtensionsPath)testhost.dll"/><Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll"/>',
      ),
      'Calc.Tests/Adapter.cs': readFileSync(join(__dirname, 'Adapter.cs'), 'utf8'),
      ...each(units, csharp),
    }),
  },
};
