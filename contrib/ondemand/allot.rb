# Each person's own balances in Open OnDemand: see docs/portals.md.
# Copy this file to /etc/ood/config/apps/dashboard/initializers/. The dashboard runs it as the signed-in user.
require 'fileutils'

resources = ENV.fetch('ALLOT_RESOURCES', 'cpu').split(',').map(&:strip)
folder = File.join(Dir.home, '.cache', 'allot')
files = resources.to_h { |resource| [resource, File.join(folder, "ondemand-#{resource}.json")] }
ENV['OOD_BALANCE_PATH'] = files.values.join(':')

# A page reads the last file, and never waits for allotd.
due = Time.at(0)
refresh = lambda do |*|
  next if Time.now < due

  due = Time.now + 60
  FileUtils.mkdir_p(folder, mode: 0o700)
  files.each do |resource, file|
    # Without the timeout, an allotd that hangs would leave one more process each minute.
    command = ['timeout', '50', 'allot', 'ondemand', '--resource', resource, '--output', file]
    Process.detach(Process.spawn(*command, in: File::NULL))
  end
rescue SystemCallError => e
  Rails.logger.error("cannot refresh allot's balances: #{e.message}")
end

refresh.call
ActiveSupport::Notifications.subscribe('start_processing.action_controller', &refresh)
