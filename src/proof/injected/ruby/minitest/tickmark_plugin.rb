# minitest loads each file of this name that it finds on the load path.
require_relative '../tickmark_report'

module Minitest
  class TickmarkReporter < AbstractReporter
    def record(result)
      file, line = result.source_location
      status = result.skipped? ? 'skip' : result.passed? ? 'pass' : 'fail'
      # A spec's tests are numbered in their order.
      name = "#{result.klass} › #{result.name.sub(/\Atest_\d{4}_/, '')}"
      output = result.failures.map(&:message).join("\n")
      Tickmark.report(file, name: name, status: status, line: line, seconds: result.time, output: output)
    end
  end

  def self.plugin_tickmark_init(_options)
    reporter << TickmarkReporter.new if Tickmark::IS_OUTERMOST
  end
end
