// Renders the page's data. html_report.c describes it, and joins these scripts with this one last.
"use strict";

{
  const data = JSON.parse(getElement("data").textContent);
  showHeading(data);
  if (data.kind === "replay") showReplayPage(data);
  else showReportPage(data);
}
