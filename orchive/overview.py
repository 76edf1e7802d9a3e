"""What `orchive` prints when it is given no command."""

OVERVIEW = """\
Orchive: annotate an archive of hydrophone recordings together.

  serve               run the site and its workers
  ingest              add recordings where they lie
  scan                find and type the calls of all that wait
  import_catalog      add a call catalog
  import_annotations  add a Raven, Audacity, CSV or Excel file
  import_logbook      date tapes from a table
  export_annotations  write annotations, contours or clips
  release             freeze verified calls as a data set

  presence            hours with orcas, and the effort, at each station
  encounters          who was there and when

  suggest             name the call in each file
  group               sort files of calls by likeness
  detect              find the calls in each file
  trace               trace a call's two voices
  denoise             remove the noise round a call
  evaluate            score suggestions on a labelled folder
  subunits            model labelled calls as subunits

  backup, restore     copy a site, and bring it back
  verify              find missing or changed audio
  move_storage        say where a folder of audio now lies
  remove_sample       erase the simulated sample
  changepassword      set somebody's password
  prepare, worker     the parts of a production site

`orchive COMMAND --help` explains one, and `orchive help` also lists Django's own."""
