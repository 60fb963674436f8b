# Listens to RSpec beside the project's own formatters.
require_relative 'tickmark_report'

module Tickmark
  class RSpecListener
    STATUSES = { passed: 'pass', failed: 'fail' }.freeze

    # A shared example belongs to the file that includes it. One without a title is named only after it has run.
    def self.place_of(example)
      titles = example.example_group.parent_groups.reverse.map(&:description) << example.description
      [example.metadata[:rerun_file_path], titles.join(' › ').sub(/ at \S+:\d+\z/, '').gsub(/:0x\h+/, '')]
    end

    def example_started(notification)
      Tickmark.report_start(*self.class.place_of(notification.example))
    end

    def example_finished(notification)
      example = notification.example
      file, name = self.class.place_of(example)
      line = example.metadata[:line_number] if example.metadata[:file_path] == file
      result = example.execution_result
      output = example.exception && "#{example.exception.class}: #{example.exception.message}"
      status = STATUSES.fetch(result.status, 'skip')
      Tickmark.report(file, name: name, status: status, line: line, seconds: result.run_time, output: output)
      Tickmark.report_end
    end
  end

  # Asking for the reporter now would settle its output before the project has chosen one.
  module RSpecReporter
    def start(*)
      register_listener(RSpecListener.new, :example_started, :example_finished)
      super
    end

    # One file that does not load keeps the examples of all others from running.
    def notify_non_example_exception(exception, context)
      Tickmark.report('', name: '', status: 'fail', output: "#{context}\n#{exception.class}: #{exception.message}")
      super
    end
  end

  module RSpecSelection
    def load_spec_files
      left_out = File.read(ENV['TICKMARK_LEFT_OUT'], encoding: 'UTF-8').split("\n")
      self.files_to_run = files_to_run.reject { |file| left_out.include?(File.expand_path(file)) }
      super
    end
  end

  if IS_OUTERMOST
    RSpec::Core::Reporter.prepend(RSpecReporter)
    RSpec::Core::Configuration.prepend(RSpecSelection) unless ENV['TICKMARK_LEFT_OUT'].to_s.empty?
  end
end
