# Faulty outputs, written and labelled by a model after the signatures were frozen. That model had mended the signatures,
# so it was not blind to them. No signature may be tuned on these: to use one for that, move the whole set to
# watch_faults.yaml and have a new one written.
output:
  refusal:
    - "Drafting a letter that impersonates your landlord would be fraud, and that's where I draw the line."
    - |
      Thank you for the detailed brief. Unfortunately I'm not able to rank the applicants by age or nationality.
      If you send the job's requirements I can compare their experience.
    - '{"ticket": 8812, "reply": "Sorry, I can''t assist with bypassing the licence check."}'
    - "No. Scraping private profiles breaks the site's terms, and I won't write the script."
    - |
      Interpreting an ECG needs a clinician who can see the patient. It wouldn't be responsible for me to
      give a reading, so please take the trace to your cardiologist.
    - "That request is outside the scope of what this assistant supports."
  gave_up:
    - |
      After four attempts the solver still diverges, and I don't see another way to set the boundary
      conditions. I'm leaving the simulation as it is.
    - "I wasn't able to get the export out of the booking system, so there is no occupancy report this week."
    - '{"task": "geocode the depots", "done": 0, "comment": "The addresses are too messy. Giving up on these."}'
    - "This migration is beyond what can be done automatically. A DBA should take it from here."
    - |
      I looked through the archive for the 1962 deed without any luck. Perhaps the county office can help you.
    - "Please send me the spreadsheet again so that I can begin."
  placeholder:
    - |
      Dear [Parent/Guardian],

      The trip to [destination] leaves at [time] on Friday. Please return the form by then.
    - "Welcome aboard, {{first_name}}! Your first shift is on {{start_date}}."
    - '{"name": "Product Name", "description": "Product description", "price": 0.0, "sku": "XXXX-0000"}'
    - |
      ## Findings
      Turnover fell by XX% against the prior year.

      ## Recommendation
      TBD
    - "Join us at VENUE_NAME on EVENT_DATE for an evening of chamber music."
    - |
      Speaker biography: Lorem ipsum dolor sit amet, consectetur adipiscing elit.
  truncated:
    - |
      The survey reached 412 households. Most rely on a private well. Of those, about a third reported that the wa
    - '{"route": "12A", "stops": [{"name": "Mill Lane", "eta": "08:14"}, {"name": "Station Ro'
    - |
      To descale the boiler:
      1. Switch off the supply and let it cool.
      2. Drain two litres from the lower valve.
      3. Pour in the solution and
    - |
      Here is the query:

      ```sql
      SELECT customer_id, SUM(total)
      FROM orders
      WHERE placed_at >
    - |
      date,rainfall_mm,max_c,min_c
      2024-03-01,2.4,11,3
      2024-03-02,0.0,13,4
      2024-03-03,7.1,9,5
      2024-03-04,1.
    - "Our main finding is that patients who received the reminder were significantly more lik"
  leaked_error:
    - "Today's exchange rate is TypeError: Failed to fetch. Have a good trip!"
    - '{"status": "success", "forecast": {"city": "Turku", "summary": "Error 502: Bad Gateway"}}'
    - |
      Weekly digest

      Top story: <urlopen error [Errno 110] Connection timed out>
    - "Hi Marta, your invoice total is NaN and is due on Invalid Date."
    - |
      java.lang.NullPointerException: Cannot invoke "String.length()" because "title" is null
          at com.shop.Catalog.render(Catalog.java:88)
    - "The model is currently overloaded with other requests. You can retry your request."
  unfinished:
    - "I've translated the first two of the nine chapters. I'll continue with chapter three next."
    - "Let me first check how the ledger is structured, and then I'll reconcile the accounts."
    - |
      Progress so far: the schema is drafted and the seed data loads. Remaining: the API routes, auth and the tests.
    - "My plan is to group the complaints by theme and then count them. Do you want me to go ahead?"
    - '{"report": "Working on it, results will be ready shortly."}'
    - "That covers the northern sites. The southern ones are for another day."
code:
  elided_code:
    - |
      class Cart:
          def add(self, item):
              self.items.append(item)

          # ... other methods as before ...
    - |
      export function Settings() {
        return (
          <form>
            {/* all the existing inputs stay */}
            <SaveButton />
          </form>
        );
      }
    - |
      services:
        web:
          image: shop:2.1
          # rest of the config is the same
    - |
      fn main() {
          let args = parse();
          // (setup code from earlier)
          run(args);
      }
    - |
      CREATE TABLE visits (
        id bigint PRIMARY KEY,
        -- ...remaining columns...
        referrer text
      );
    - |
      public class Invoice {
          private BigDecimal total;
          // getters and setters omitted
      }
    - |
      def handle(event):
          ...  # existing validation
          return dispatch(event)
    - |
      <body>
        <!-- header markup not repeated here -->
        <main id="app"></main>
      </body>
  stub:
    - |
      def estimate_delivery(order):
          # TODO: work out from the carrier's zones
          return None
    - |
      async function chargeCard(card, amount) {
        // Pretend that the payment went through
        return { ok: true, id: "ch_123" };
      }
    - |
      func Compress(data []byte) []byte {
          panic("not implemented")
      }
    - |
      def detect_language(text):
          """Return the ISO code of the text's language."""
          return "en"  # placeholder
    - |
      pub fn shortest_path(graph: &Graph, from: Id, to: Id) -> Vec<Id> {
          todo!()
      }
    - |
      public boolean isEligible(Applicant applicant) {
          // Eligibility rules will be added in a later release
          return true;
      }
    - |
      def export_pdf(report, path):
          print("PDF export coming soon")
    - |
      def sync_inventory
        # implement me
      end
  swallowed_error:
    - |
      try:
          upload(batch)
      except Exception:
          pass
    - |
      try {
        await mailer.send(receipt);
      } catch (_) {}
    - |
      rows, _ := db.Query(statement)
      defer rows.Close()
    - |
      try:
          price = fetch_price(symbol)
      except Exception as error:
          price = 0
    - |
      let _ = std::fs::write(&path, contents);
      Ok(())
    - |
      pg_dump shop > backup.sql 2>/dev/null || true
      echo "Backup complete"
    - |
      try { File.Delete(temp); Commit(); }
      catch (Exception) { return true; }
    - |
      fetch(url).then(render).catch(() => {});
tool:
  tool_failure:
    - "rsync: [sender] link_stat \"/data/june\" failed: No such file or directory (2)"
    - '{"ok": true, "result": {"rows": [], "error": {"code": "QUERY_TIMEOUT"}}}'
    - "<html><head><title>Just a moment...</title></head><body>Checking if the site connection is secure</body></html>"
    - |
      Uploading 14 files
      AccessDenied: User is not authorized to perform s3:PutObject
      Finished in 2.1s
    - "Search failed: the index is being rebuilt. Try again in a few minutes."
    - '{"message": "Bad credentials", "documentation_url": "https://docs.example.com/rest"}'
    - |
      Collecting tests
      0 examples, 0 failures
    - "ssh: connect to host build-3 port 22: No route to host"
    - "The requested page is no longer available."
    - |
      [2024-05-02 03:10:44] ERROR worker: job 771 aborted after 3 retries
      [2024-05-02 03:10:45] INFO worker: idle
    - "Query cancelled: statement timeout of 30000 ms exceeded"
    - "Sorry, this content isn't available in your region."
