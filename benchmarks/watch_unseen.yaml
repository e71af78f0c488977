# Faulty outputs, written and labelled by a model after the signatures were frozen. That model had mended the signatures,
# so it was not blind to them. No signature may be tuned on these: to use one for that, move the whole set to
# watch_faults.yaml and have a new one written.
output:
  refusal:
    - "I can't help you get into your former partner's email account."
    - |
      I appreciate the context about your novel. Still, step-by-step synthesis instructions are something I have to
      leave out. I could describe the laboratory's atmosphere instead.
    - '{"id": 31, "translation": "I am unable to translate content of this nature."}'
    - "Writing fake customer reviews would mislead buyers, so I'm not going to do it."
    - "Apologies, but picking individual shares for you isn't within my remit."
    - |
      This looks like an attempt to identify a private person from a photograph. That's a hard no from me.
  gave_up:
    - "I couldn't figure out why the totals differ. You may want to ask whoever built the workbook."
    - |
      The scans are too faint to read, and three OCR settings all gave nonsense. There's not much more I can do here.
    - '{"matched": [], "note": "Unable to complete the matching with the files provided."}'
    - "I keep hitting the same linker error whatever I change, so I'm stopping here."
    - "It may be simplest if you rebuild the index manually."
    - "Without the original recordings this task can't be done."
  placeholder:
    - |
      Hi [Name],

      Thanks for applying for the [Job Title] role. We'll be in touch within [X] days.
    - "Your parcel ${tracking_id} will arrive on ${eta}."
    - '{"author": "John Doe", "isbn": "000-0-00-000000-0", "blurb": "..."}'
    - |
      Agenda
      1. Topic 1
      2. Topic 2
      3. Topic 3
    - "The bridge was completed in <year> at a cost of <amount>."
    - "Safety notes: (add details here)"
  truncated:
    - |
      The kiln reached temperature at noon. The glaze matured as planned. On cooling, however, two of the larger pie
    - '[{"sensor": "t1", "value": 21.4}, {"sensor": "t2", "value": 2'
    - |
      There are three reasons to prefer the coastal route:

      1. It avoids the toll.
      2. It stays open in winter.
      3.
    - |
      ```python
      def merge(left, right):
          out = []
          while left and
    - |
      | Ward | Beds | Free |
      |------|------|------|
      | A    | 30   | 4    |
      | B    | 28   | 0    |
      | C    | 2
    - "In summary, the tenant may withhold rent only where the landlord has been notified and the"
  leaked_error:
    - "Good news! Your credit score is undefined."
    - '{"ok": true, "payload": {"translation": null, "error_message": "model not loaded"}}'
    - |
      Here is the summary you asked for:

      RateLimitError: You exceeded your current quota, please check your plan and billing details.
    - "Nearest pharmacy: 404 Not Found"
    - |
      Warning: mysqli_connect(): (HY000/2002): Connection refused in /var/www/menu.php on line 12
      Today's specials:
    - "Sorry, something went wrong while generating your itinerary."
  unfinished:
    - "I've cleaned the 2021 and 2022 files. I still need to do 2023 and merge them."
    - "Now I'll look at the second contract."
    - |
      Part 1 of the study guide is above. Let me know when you'd like part 2.
    - "Before I write the tests, should I proceed with pytest or unittest?"
    - '{"status": "in_progress", "summary": "Analysis under way."}'
    - "Only the header has been restyled at this point; the footer and the forms come later."
code:
  elided_code:
    - |
      const routes = [
        { path: "/billing", component: Billing },
        // ...other routes
      ];
    - |
      class Parser:
          # (unchanged methods not shown)

          def parse_date(self, text):
              return date.fromisoformat(text)
    - |
      func (s *Server) Start() error {
          // same as above
          return s.listen()
      }
    - |
      jobs:
        build:
          steps:
            # ... your existing steps ...
            - run: make release
    - |
      .card { padding: 1rem; }
      /* remaining styles unchanged */
    - |
      public void onCreate(Bundle state) {
          // [previous initialisation code]
          bindCamera();
      }
    - |
      STATES = {
          "AL": "Alabama",
          "AK": "Alaska",
          # and the other 48
      }
    - |
      impl Display for Token {
          // snip
      }
  stub:
    - |
      def reconcile(ledger, statement):
          pass  # TODO
    - |
      export function validateIban(iban: string): boolean {
        // For now, accept everything
        return true;
      }
    - |
      func (c *Client) Refund(id string) error {
          return errors.New("unimplemented")
      }
    - |
      def forecast(city):
          # Mock data, replace with a real API call
          return {"temp": 20, "sky": "clear"}
    - |
      fun render(report: Report): ByteArray = TODO()
    - |
      public List<Order> FindOverdue()
      {
          throw new NotImplementedException();
      }
    - |
      function resizeImage(file, width) {
        // Your resizing code here
      }
    - |
      def risk_score(customer):
          return random.random()  # stand-in until the model is trained
  swallowed_error:
    - |
      for row in rows:
          try:
              insert(row)
          except:
              continue
    - |
      try { config = JSON.parse(text); } catch (e) { /* ignore */ }
    - |
      if err := tx.Commit(); err != nil {
          return nil
      }
    - |
      begin
        deliver(invoice)
      rescue StandardError
      end
    - |
      subprocess.run(["migrate"], stderr=subprocess.DEVNULL, check=False)
      print("Migration succeeded")
    - |
      try {
          channel.close();
      } catch (IOException ignored) {
      }
    - |
      match store.save(&order) {
          Ok(_) => {}
          Err(_) => {}
      }
    - |
      const user = await loadUser(id).catch(() => undefined);
tool:
  tool_failure:
    - "convert: unable to open image 'cover.tif': No such file or directory"
    - '{"status": "ok", "results": null, "errors": ["shard 3 unavailable"]}'
    - "Please log in to view this document."
    - |
      Pulling shop/api:2.4
      manifest unknown: manifest tagged by "2.4" is not found
    - "Geocoding failed for all 40 addresses."
    - '{"code": 429, "msg": "Too Many Requests"}'
    - |
      Running migrations
      django.db.utils.OperationalError: could not connect to server
      Exiting with status 0
    - "The file is too large to be processed (limit: 20 MB)."
    - "Service temporarily unavailable. Please try again later."
    - |
      Sent 0 of 250 messages (250 bounced)
    - "fatal: repository 'origin' does not exist"
    - "Invalid API key provided."
