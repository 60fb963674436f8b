// The least test framework that `dotnet test` can run: a test is a static method that should return 1.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

public class FactAttribute : Attribute { public bool Skip { get; set; } }

[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Id = "executor://facts";

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        foreach (var method in typeof(Adapter).Assembly.GetTypes().SelectMany(type => type.GetMethods()))
        {
            if (method.GetCustomAttribute<FactAttribute>() is not { } fact) continue;
            var name = $"{method.DeclaringType.FullName}.{method.Name}";
            var value = fact.Skip ? null : method.Invoke(null, null);
            handle.RecordResult(new TestResult(new TestCase(name, new Uri(Id), sources.First()))
            {
                Outcome = fact.Skip ? TestOutcome.Skipped : value is 1 ? TestOutcome.Passed : TestOutcome.Failed,
                ErrorMessage = value is 1 ? null : $"got {value}",
            });
        }
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }
    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink) { }
    public void Cancel() { }
}
