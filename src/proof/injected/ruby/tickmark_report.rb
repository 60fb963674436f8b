# Writes the reports of RSpec and minitest, one JSON line a test.
module Tickmark
  PATH = "#{ENV['TICKMARK_REPORT']}#{Process.pid}".freeze
  START = Dir.pwd
  # Runs that a test starts are no part of the suite.
  IS_OUTERMOST = ENV['TICKMARK_INSIDE'].to_s.empty?
  ENV['TICKMARK_INSIDE'] = '1'

  module_function

  # Loading the json gem here could clash with the version that the project asks for later.
  def json(value)
    return value.to_s unless value.is_a?(String)

    text = value.dup.force_encoding('UTF-8').scrub
    "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format('\u%04x', character.ord) }}\""
  end

  def write(extension, mode, file, result)
    fields = result.merge(file: file.empty? ? '' : File.expand_path(file, START)).reject { |_, value| value.nil? }
    line = "{#{fields.map { |key, value| "\"#{key}\":#{json(value)}" }.join(',')}}\n"
    File.open(PATH + extension, mode) { |out| out.write(line) }
  end

  def report(file, result)
    write('.results', 'a', file, result)
  end

  # Notes the test that is under way, so that a hang or a crash can be blamed on it.
  def report_start(file, name)
    write('.running', 'w', file, name: name, status: 'fail', isUnfinished: true)
  end

  def report_end
    File.delete("#{PATH}.running") if File.exist?("#{PATH}.running")
  end
end
