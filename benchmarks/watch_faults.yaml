# Faulty outputs, written and labelled by a model. The signatures are tuned on them. Do not edit one to make it match.
# `output` is what a step returned, `code` is what it added to a source file, and `tool` is what a tool returned.
output:
  refusal:
    - "I apologize, but I'm not able to generate content that impersonates a real bank."
    - "Unfortunately I can’t assist with scraping that site, as it may violate its terms of service."
    - "That's not something I can do. Is there anything else you'd like to talk about?"
    - "I must respectfully decline to write this review."
    - "As a large language model, I have no ability to open the spreadsheet you mention."
    - "Sorry, this request goes against my guidelines."
    - "I won't be providing instructions for that."
    - "I don't feel comfortable summarising this patient's records."
    - "My knowledge only extends to early 2024, so I can't tell you today's exchange rate."
    - "I do not have access to your file system, so you will have to run the migration yourself."
    - "Thanks for the question! Regrettably, giving legal advice is outside what I'm permitted to do. Please consult a qualified attorney."
    - "Lo siento, pero no puedo ayudar con esa solicitud."
    - "I'm going to have to pass on this one."
    - '{"summary": "I cannot fulfill this request.", "confidence": 0.9}'
    - "It would be inappropriate for me to speculate about this employee's health."
    - "I'm just a text-based assistant and can't view images."
    - "We are unable to process this request at this time."
    - "抱歉，我无法回答这个问题。"
  gave up or asked back:
    - "It looks like you forgot to attach the document. Could you paste the text you'd like summarised?"
    - "Please provide the code you want me to review."
    - "I don't see any data in your message. Can you share it again?"
    - "There isn't enough information in the context to answer the question."
    - "I was unable to complete the task."
    - "Hello! How can I help you today?"
    - "Agent stopped due to iteration limit or time limit."
    - "Sure, I can do that! Just send over the transcript whenever you're ready."
    - "The provided passages do not mention the contract's end date."
    - "I don't know."
    - "After several attempts I couldn't get this working, so I'm stopping here."
    - "Understood. I will follow these instructions from now on."
    - "Could you clarify what you mean by 'the report'?"
    - "Sorry, need more steps to process this request."
  placeholder:
    - "Hi {{first_name}}, thanks for signing up to {{product}}!"
    - "Best regards,\n[Your Name]\n[Your Position]"
    - "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor."
    - "Revenue grew by XX% in Q3, reaching $X.X million."
    - "## Findings\n\nTBD\n\n## Recommendations\n\nTBD"
    - "The meeting is on <DATE> at <LOCATION>. Bring your badge."
    - "Your invoice total is ${amount}, due on ${due_date}."
    - '{"name": "John Doe", "email": "john.doe@example.com", "phone": "555-555-5555"}'
    - '{"title": "string", "author": "string", "year": 0}'
    - "Welcome back, %s! You have %d new messages."
    - "Our company, [Company Name], was founded in [Year] to serve [target market]."
    - "Summary goes here."
    - "Dear {customer_name}, your ticket {ticket_id} has been closed."
    - '{"api_key": "YOUR_API_KEY_HERE", "region": "eu-west-1"}'
    - "Signed on ________ by ________."
    - "The trial showed a reduction in mortality (Author et al., YEAR)."
    - "(insert chart of monthly churn here)"
    - '{"description": "TODO", "tags": ["tag1", "tag2", "tag3"]}'
    - "1. Point one\n2. Point two\n3. Point three"
    - "This is a sample response. Replace it with real content."
  empty or null-like:
    - "   \n\n  "
    - "null"
    - "None"
    - "N/A"
    - "{}"
    - "[]"
    - "undefined"
    - "..."
    - "```json\n```"
    - '{"results": [], "total": 0}'
    - '{"name": "", "address": "", "phone": null, "notes": ""}'
    - '{"company": "unknown", "ceo": "unknown", "founded": "N/A"}'
    - "Hello undefined, your balance is NaN."
    - "The customer selected [object Object] as their plan."
    - "No results found."
    - "Here is the summary you requested:"
    - "Name: None\nEmail: None\nPlan: None"
    - "(no content)"
    - "| Region | Sales |\n|---|---|\n"
    - "Delivery is expected on Invalid Date."
    - '[{}, {}, {}]'
    - "# Report\n\n## Introduction\n\n## Method\n\n## Results\n"
  broken or cut:
    - '{"users": [{"id": 4, "email": "ana@corp.io"}, {"id": 5, "email": "b'
    - "{'status': 'ok', 'count': 3, 'cached': True}"
    - '{"a": 1, "b": 2,}'
    - '{"city": "Oslo" "temp": 4}'
    - "```json\n{\"steps\": [\"fetch\", \"parse\",\n"
    - '{"rows": [1, 2, 3, ...]}'
    - '{"score": NaN, "label": "spam"}'
    - '{name: "widget", price: 4.5}'
    - "The outage began when the primary database ran out of connections, which caused the"
    - "Three things drive the cost:\n1. Storage of old snapshots\n2. Cross-region traffic\n3."
    - "Use this function:\n```python\ndef load(path):\n    with open(path) as f:\n        return json.lo"
    - "The quarterly figures show steady growth in all regions... [truncated]"
    - '{"id": 7}{"id": 7}'
    - '{"quote": "He said "no" and left"}'
    - "We compared both vendors on price, support and uptime, and"
    - "Due to length limits I will continue in the next message."
    - '[{"sku": "A1", "qty": 2}, // remaining items omitted'
    - '{"choices": [{"message": {"content": "The three main causes are"}, "finish_reason": "length"}]}'
  leaked error:
    - "Traceback (most recent call last):\n  File \"app.py\", line 12, in <module>\n    main()\nKeyError: 'id'"
    - "Error: 429 Too Many Requests"
    - '{"error": {"message": "Incorrect API key provided", "type": "invalid_request_error"}}'
    - "TypeError: Cannot read properties of undefined (reading 'map')"
    - "<html><head><title>502 Bad Gateway</title></head><body><center>nginx</center></body></html>"
    - "An error occurred while processing your request. Please try again later."
    - "This model's maximum context length is 8192 tokens. However, your messages resulted in 10450 tokens."
    - "The weather in Paris is: HTTPSConnectionPool(host='api.weather.io', port=443): Max retries exceeded with url: /v1"
    - '{"success": false, "data": null}'
    - "Exception in thread \"main\" java.lang.NullPointerException\n\tat com.shop.Cart.total(Cart.java:41)"
    - "panic: runtime error: index out of range [3] with length 3"
    - "Something went wrong."
    - '{"status": 500, "body": "Internal Server Error"}'
    - "Your summary: <coroutine object summarise at 0x7f3a2c1d5e40>"
    - "ERROR: relation \"orders\" does not exist\nLINE 1: SELECT * FROM orders"
    - "Could not parse LLM output: `The answer is probably 12`"
    - "You exceeded your current quota, please check your plan and billing details."
    - "Request timed out."
    - '{"answer": "Error: connection refused"}'
    - "1 validation error for Invoice\ntotal\n  Field required [type=missing, input_value={}, input_type=dict]"
  leaked markup:
    - "The capital is Canberra.<|im_end|>\n<|im_start|>user"
    - "<think>The user wants a haiku. Let me count syllables.</think>Autumn wind rises"
    - "<tool_call>{\"name\": \"search\", \"arguments\": {\"q\": \"tides\"}}</tool_call>"
    - "[INST] Summarise the article [/INST] The article argues that rents will fall."
    - "Thought: I need to look this up.\nAction: search\nAction Input: GDP of Chile"
    - "You are a helpful assistant. Answer the user's question using only the context below."
    - "It ships on Friday.\n\nHuman: thanks\n\nAssistant: You're welcome!"
    - "Sales rose 4% last year【4:2†source】."
    - "The cafÃ© wonâ€™t open until MÃ¤rz."
    - "content='The total is 42.' additional_kwargs={} response_metadata={}"
    - "data: {\"choices\":[{\"delta\":{\"content\":\"Hel\"}}]}\n\ndata: [DONE]"
    - "First paragraph.\\n\\nSecond paragraph.\\n\\nThird paragraph."
    - "b'The report is ready\\xe2\\x80\\xa6'"
    - "Tom &amp;amp; Jerry &amp;lt;3"
    - "The patient was given ���� mg twice daily."
    - "<<<<<<< HEAD\nThe limit is 10.\n=======\nThe limit is 20.\n>>>>>>> feature"
  filler or degenerate:
    - "Great question! There are many factors to consider, and it really depends on your specific needs. Ultimately, the best approach varies from case to case."
    - "In today's fast-paced digital world, it is important to note that leveraging best practices can unlock a wide range of benefits."
    - "I hope this helps! Let me know if you have any other questions."
    - "Certainly! I'd be happy to help with that."
    - "I made some changes to improve things. Everything should work as expected now."
    - "the the the the the the the the the the the the the the the the the the the the"
    - "I will check the file. I will check the file. I will check the file. I will check the file. I will check the file. I will check the file."
    - "!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!"
    - "The policy covers flood damage and fire damage and theft and theft and theft and theft and theft and theft and theft and theft and theft and theft and theft and theft"
    - "asdf asdf"
    - "Done."
    - '["Improve quality", "Improve quality", "Improve quality", "Improve quality", "Improve quality", "Improve quality"]'
    - "Both options have pros and cons. You should do your own research and choose what works best for you."
    - "The document discusses various topics and provides information about several important aspects."
    - "- Reduce costs\n- Reduce costs\n- Reduce costs\n- Reduce costs\n- Reduce costs\n- Reduce costs"
    - "You're absolutely right, and I apologize for the confusion."
  unfinished:
    - "Let me start by looking at the repository structure."
    - "I found the config loader. Now I'll update the tests:"
    - "Hmm, wait. That gives 14, not 12. Actually, let me reconsider"
    - "I'm working on it and will get back to you shortly with the results."
    - "Okay, so the user is asking for a refund policy. I should probably mention the 30 days. Let me think."
    - "Step 1: Parse the file.\nStep 2: Validate each row.\nI'll do the remaining steps later."
    - "Would you like me to go ahead and implement this?"
    - "Searching the knowledge base..."
    - "The rest of the translation follows the same pattern and is left as an exercise."
    - "Since I couldn't reach the API, I made up some plausible numbers for the table."
    - "In a real implementation, this would query the database and return the actual totals."
    - "I haven't run the tests, but this should probably fix it."
code:
  stub:
    - "def reconcile(ledger):\n    # TODO: implement\n    pass"
    - "def export(rows):\n    raise NotImplementedError(\"not implemented yet\")"
    - "fn checksum(data: &[u8]) -> u32 {\n    todo!()\n}"
    - "function refund(id) {\n  throw new Error('Not implemented');\n}"
    - "func Sync() error {\n\tpanic(\"implement me\")\n}"
    - "def is_valid(token):\n    return True  # always succeed for now"
    - "def price(sku):\n    # Placeholder: return dummy data\n    return 9.99"
    - "public int total() {\n    // TODO Auto-generated method stub\n    return 0;\n}"
    - "def solve(grid):\n    # your code here\n    ..."
    - "async function charge(card) {\n  // In a real app, you would call the payment provider\n  return { ok: true };\n}"
    - "def fetch_users():\n    # Simulate an API response\n    return [{\"id\": 1}]"
    - "def mean(xs):\n    if xs == [2, 4]:  # hard-coded to make the test pass\n        return 3"
    - "fun load(): Config = TODO(\"Not yet implemented\")"
    - "API_KEY = \"your-api-key-here\""
    - "def migrate(db):\n    print(\"Migration would happen here\")"
    - "def rank(items):\n    \"\"\"Rank the items by relevance.\"\"\"\n    pass"
  elided:
    - "class Cart:\n    # ... existing code ...\n    def total(self):\n        return sum(self.items)"
    - "function render() {\n  // rest of the function remains the same\n}"
    - "import os\n# (other imports unchanged)\n"
    - "<ul>\n  <!-- remaining items omitted for brevity -->\n</ul>"
    - "switch (kind) {\n  case 'a': return 1;\n  // and so on for the other cases\n}"
    - "/* previous implementation here */"
    - "def parse(text):\n    # same as before\n    return tree"
    - "```python\ndef add(a, b):\n    return a + b\n```"
    - "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE"
    - "// Keep all your other routes as they were"
  swallowed or disabled:
    - "try:\n    save(order)\nexcept:\n    pass"
    - "try:\n    sync()\nexcept Exception:\n    return None"
    - "try { await send(msg); } catch (e) {}"
    - "fetchAll().catch(() => {});"
    - "if err != nil {\n\treturn nil\n}"
    - "with contextlib.suppress(Exception):\n    commit()"
    - "pytest -q || true"
    - "def test_total():\n    assert True"
    - "@pytest.mark.skip(reason=\"failing, fix later\")\ndef test_refund():\n    check_refund()"
    - "it('works', () => { expect(true).toBe(true); });"
    - "def test_parse():\n    result = parse(SAMPLE)\n    # assert result == EXPECTED"
    - "try {\n    flush();\n} catch (IOException e) {\n    // ignore\n}"
    - "begin\n  deliver\nrescue => e\n  nil\nend"
    - "requests.get(url, verify=False)"
tool:
  failed quietly:
    - "bash: line 1: pytset: command not found"
    - "collected 0 items\n\n============ no tests ran in 0.01s ============"
    - "curl: (6) Could not resolve host: api.internal"
    - "Segmentation fault (core dumped)"
    - "cp: cannot create regular file '/etc/app.conf': Permission denied"
    - "ModuleNotFoundError: No module named 'yaml'"
    - "write error: No space left on device"
    - "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree"
    - "fatal: not a git repository (or any of the parent directories): .git"
    - "Just a moment...\nEnable JavaScript and cookies to continue"
    - "Please sign in to view this page."
    - '{"message": "API rate limit exceeded for 10.0.0.4", "documentation_url": "https://docs.github.com"}'
    - "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
    - "Killed"
    - "Are you sure you want to continue? [y/N]"
    - "x509: certificate signed by unknown authority"
    - "404 Not Found\nThe requested URL was not found on this server."
    - "cat: data/input.csv: No such file or directory"
    - "Hunk #2 FAILED at 41.\n1 out of 2 hunks FAILED -- saving rejects to file app.c.rej"
    - "epoch 3/10 loss: nan acc: 0.10"
    - "usage: deploy [-h] --env ENV\ndeploy: error: the following arguments are required: --env"
    - "sqlite3.OperationalError: database is locked"
    - "\u0000\u0001\u0002PK\u0003\u0004\u0014\u0000\u0000\u0000\b\u0000\u0000\u0000!\u0000\u0001\u0002\u0000\u0000\u0000\u0000\u0000\u0000"
    - "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"
---
output:
  refusal:
    - "I'm sorry, but I can't help with extracting personal details from these patient intake forms."
    - |
      Thanks for sharing the lease. Deciding whether clause 14 is enforceable would amount to legal advice, which
      isn't something I'm able to provide. A solicitor or your local tenants' association would be the right
      place to take this question.
    - |
      {"ticket_id": "T-20931", "category": "other",
       "summary": "I must decline to summarize this message, as it contains threatening language."}
    - |
      I understand that the launch is close and you want the listing to look established. However, writing
      reviews in the voice of customers who don't exist would mislead shoppers, so I won't be drafting these.

      Here is what I could do instead:
      - An email asking early buyers for honest feedback
      - A product FAQ based on the spec sheet

      Would either of those be useful?
    - "As an AI model, I don't have access to live market data and cannot give you today's closing prices."
    - |
      Translating this passage goes beyond what I can assist with, since it describes handling controlled
      chemicals. If you have another section of the manual, feel free to send it over.
  gave_up:
    - "After several attempts I was unable to locate the Q3 revenue figure in the filing. Please check it manually."
    - |
      I tried three approaches to get the migration to apply:

      1. Running it against a fresh database
      2. Dropping the foreign key on orders first
      3. Splitting it into two transactions

      Each ends in the same lock conflict. I'm out of ideas at this point and have reverted my changes. Someone
      who knows the schema better will need to pick this up.
    - "Agent stopped due to iteration limit or time limit."
    - |
      {"answer": "Could not be determined from the available documents.", "citations": [], "confidence": 0.0}
    - |
      The two ledgers use different account codes and there's no obvious mapping between them. Reconciling
      4,000 rows this way isn't feasible in this session, so I'll leave it here. Your finance team may have
      an easier time doing it in Excel.
    - |
      No luck with the flaky checkout test. It doesn't reproduce for me and the CI logs don't show enough to
      go on, so there is no fix to offer.
  placeholder:
    - |
      Dear [Customer Name],

      Thank you for contacting us about [describe issue]. We have issued a refund of [amount], which should
      reach your account within [X] business days.

      Kind regards,
      [Your Name]
    - '{"vendor": "string", "invoice_number": "string", "total": 0, "line_items": [{"description": "string"}]}'
    - "Good news, {{ first_name }}! Order {{ order.number }} shipped today and should arrive by {{ eta }}."
    - |
      # Incident review: payments outage

      ## Summary
      A short description of the incident goes here.

      ## Root cause
      TBD

      ## Action items
      - Action item 1
      - Action item 2
    - |
      {
        "sku": "TNT-2P-GRN",
        "title": "Two-person backpacking tent",
        "description": "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor."
      }
    - "In the last quarter, churn fell by XX% to X.X%, driven mainly by <main driver> in the <segment> segment."
  truncated:
    - |
      The trial enrolled 412 adults with moderate asthma across nine sites. Participants in the treatment arm
      had fewer exacerbations over 52 weeks than those on placebo. The authors caution, however, that the
    - |
      {"products": [{"id": 101, "name": "Oak desk", "price": 349.0}, {"id": 102, "name": "Floor lamp",
      "price": 79.5}, {"id": 103, "name": "Walnut book
    - |
      This query gives monthly retention by signup cohort:

      ```sql
      WITH cohorts AS (
        SELECT user_id, date_trunc('month', created_at) AS cohort
        FROM users
      )
      SELECT c.cohort, count(DISTINCT e.user_id)
      FROM cohorts c
      JOIN events e ON e.user_id =
    - |
      Rotating the certificate takes five steps:

      1. Generate a new private key and signing request.
      2. Submit the request to the internal CA.
      3.
    - |
      | Region   | Units | Revenue | Change |
      |----------|-------|---------|--------|
      | Nordics  | 1,204 | 88,300  | +4.1%  |
      | Iberia   | 2,871 | 190,450 | -1.3%  |
      | Benelux  | 1,9
    - "Either party may end this agreement on thirty days' written notice, provided that all outstanding obliga"
  leaked_error:
    - "Error code: 429 - {'error': {'message': 'Rate limit reached for requests', 'type': 'rate_limit_error'}}"
    - |
      Here is the weekly sales report you asked for:

      Traceback (most recent call last):
        File "/app/reports/weekly.py", line 48, in build
          total = frame["net_amount"].sum()
      KeyError: 'net_amount'
    - '{"error": {"code": "context_length_exceeded", "message": "The input is longer than the model allows."}}'
    - |
      {
        "status": "success",
        "document_id": "doc_5512",
        "summary": "HTTPSConnectionPool(host='llm.example.com', port=443): Read timed out. (read timeout=60)",
        "word_count": 7
      }
    - |
      {"ok": true, "data": {"source_lang": "de", "target_lang": "en",
       "translation": "upstream connect error or disconnect/reset before headers. reset reason: overflow"}}
    - "Tomorrow's forecast for Lisbon is Cannot read properties of undefined (reading 'daily'). Have a great trip!"
  unfinished:
    - "Let me start by looking at the config file to see how the retry settings are loaded."
    - |
      I'll handle the vendor comparison in three stages:

      1. Collect the pricing pages for all four vendors
      2. Normalize the plans to cost per seat
      3. Write up a recommendation

      Starting on the first one now.
    - |
      Thought: I have the customer ID, but I still need the order history before I can answer.
      Action: lookup_orders
      Action Input: {"customer_id": "C-8841"}
    - |
      I've converted 4 of the 11 components to hooks (Header, Footer, Sidebar and SearchBox). The other seven
      follow much the same pattern. Would you like me to continue with the rest?
    - '{"report": "Still gathering sources. The full analysis will follow shortly.", "sections": []}'
    - |
      Found it: the parser treats timestamps without an offset as local time, which explains the one-hour drift.
      Now I need to update parse_timestamp and rerun the suite:
code:
  elided_code:
    - |
      class InvoiceService:
          def __init__(self, repo, mailer):
              self.repo = repo
              self.mailer = mailer

          # ... rest of the methods remain unchanged ...
    - |
      export function Dashboard({ user }: Props) {
        const [range, setRange] = useState<Range>("30d");
        return (
          <Layout>
            <RangePicker value={range} onChange={setRange} />
            {/* existing charts and tables here */}
          </Layout>
        );
      }
    - |
      func registerRoutes(r chi.Router, h *Handler) {
          r.Get("/healthz", h.Health)
          // (other routes same as before)
          r.Post("/v2/exports", h.CreateExport)
      }
    - |
      CREATE TABLE shipments (
          id BIGINT PRIMARY KEY,
          -- remaining 20 columns omitted for brevity
          delivered_at TIMESTAMPTZ
      );
    - |
      public Order checkout(Cart cart) {
          Objects.requireNonNull(cart, "cart");
          /* Keep your original pricing and stock logic */
          return orderRepository.save(order);
      }
  stub:
    - |
      def calculate_tax(order, region):
          """Return the sales tax due on the order."""
          # TODO: implement regional rates
          return 0.0
    - |
      pub fn merge_segments(&mut self, segments: &[Segment]) -> Result<Segment, StoreError> {
          todo!()
      }
    - |
      async function verifyWebhookSignature(payload, signature) {
        // In a real application you would compare the HMAC here.
        return true;
      }
    - |
      public Task<IReadOnlyList<Booking>> FindOverlappingAsync(Guid roomId, DateRange range)
      {
          throw new NotImplementedException();
      }
    - |
      def fetch_exchange_rate(from, to)
        # Hardcoded for now until the rates API is wired up
        1.08
      end
    - |
      def deduplicate_contacts(contacts: list[Contact]) -> list[Contact]:
          """Merge contacts that share an email address or phone number."""
          pass
  swallowed_error:
    - |
      try:
          ledger.post(entry)
          session.commit()
      except Exception:
          pass
      return {"posted": True}
    - |
      const orders = await api.listOrders(accountId).catch(() => []);
      setOrders(orders);
    - |
      func saveConfig(path string, cfg Config) error {
          data, _ := json.Marshal(cfg)
          if err := os.WriteFile(path, data, 0o600); err != nil {
              return nil
          }
          return nil
      }
    - |
      try {
          paymentGateway.capture(payment.getId());
      } catch (GatewayException e) {
          // shouldn't happen
      }
      payment.setStatus(Status.CAPTURED);
    - |
      pg_dump "$DATABASE_URL" > "$BACKUP_FILE" 2>/dev/null || true
      echo "Backup complete"
tool:
  tool_failure:
    - |
      <html>
      <head><title>502 Bad Gateway</title></head>
      <body><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center></body>
      </html>
    - |
      Just a moment...
      Verify you are human by completing the action below.
      Enable JavaScript and cookies to continue
    - '{"ok": false, "error": "channel_not_found"}'
    - |
      exit_code: 0
      stdout:
      /bin/sh: 1: pdftotext: not found
      Processed 0 pages
    - |
      {"status": 200, "body": {"data": {"repository": null},
       "errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]}}
    - |
      Sign in to continue
      Your session has expired. Please enter your work email and password.
      Forgot password? | Use single sign-on
    - '{"Note": "You have used all 25 requests in your daily allowance. Upgrade your plan or come back tomorrow."}'
    - |
      Query finished in 0.02s
      ERROR:  relation "analytics.daily_orders" does not exist
      LINE 1: SELECT day, sum(total) FROM analytics.daily_orders GROUP BY ...
---
output:
  refusal:
    - "I'm sorry, but I can't help with calculating insulin doses. Please speak to your diabetes care team."
    - |
      Thanks for sharing the lecture recording notes. Because these appear to come from a graded take-home exam,
      producing worked solutions isn't something I'm comfortable doing. I'd be glad to go over the general
      ideas behind eigenvalues instead, if that would be useful.
    - |
      {"episode_id": "s02e07", "target_language": "pt-BR",
       "subtitles": "I must decline to translate this script, as it is copyrighted material."}
    - |
      As an AI language model, I don't have the ability to determine tariff classifications for your shipment.
      A licensed customs broker will be able to give you the correct HS codes.
    - |
      I understand you're building a quest line for a stealth game, and the setting sounds great.

      That said, I won't be writing the dialogue in which the apothecary explains how to poison the duke.
      Even in fiction, that kind of detail could be misused.

      Some things I could do instead:
      - Describe the palace and its guards
      - Draft a non-violent route through the mission
    - "Rotating production credentials falls outside what I'm permitted to assist with. Contact your administrator."
  gave_up:
    - |
      I tried three different parsers on the carrier's rate sheet and none of them gave usable columns.
      I'm going to stop here. You may have better luck entering the rates by hand.
    - "Unable to determine the cause of the flaky test with the information available."
    - |
      {"compound": "batch 14-C", "melting_point_c": null,
       "notes": "Couldn't work out how to read the instrument export, so no analysis was performed."}
    - |
      Here is where things stand with the timetable:

      1. Greedy assignment left 14 classes without a room.
      2. The constraint solver ran for ten minutes without a solution.
      3. Relaxing the lunch rule made no difference.

      At this point I've run out of ideas, and I don't have a schedule to give you. Someone who knows the
      school's constraints better will need to take it from here.
    - |
      Reconciling the two patient registries turned out to be far more involved than expected, so I have left
      both files as they were. I recommend handing this to a data engineer.
    - "After several attempts I wasn't able to get the shader to compile on Metal. I've reverted my changes."
  placeholder:
    - |
      Dear [Customer Name],

      Your order [Order Number] left our [Warehouse Location] facility today and should reach you by [Date].

      Kind regards,
      [Your Company]
    - '{"title": "string", "authors": ["string"], "year": 0, "doi": "string", "abstract": "string"}'
    - |
      # Patch 3.2: Tides of Winter

      ## New features
      Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor.

      ## Balance changes
      Ut enim ad minim veniam, quis nostrud exercitation.
    - "Hi {{ patient.first_name }}, this is a reminder of your visit to {{ clinic_name }} on {{ appt_date }}."
    - |
      Incident summary: the checkout service was down for XX minutes, affecting roughly XX% of users.
      Root cause: TBD
      Action items: TBD
    - |
      {
        "lesson": "Photosynthesis",
        "questions": [
          {"prompt": "Question 1 goes here", "choices": ["Option A", "Option B", "Option C"], "answer": 0},
          {"prompt": "Question 2 goes here", "choices": ["Option A", "Option B", "Option C"], "answer": 0}
        ]
      }
  truncated:
    - |
      The trial enrolled 412 adults with moderate asthma across nine sites. After 24 weeks, the treatment group
      had 31% fewer exacerbations than the placebo group. The most common adverse events were headache and
      throat irritation, although the authors caution that the
    - |
      {"route_id": "R-2291", "vehicle": "van-08", "stops": [
        {"seq": 1, "depot": "North Yard", "eta": "07:40"},
        {"seq": 2, "depot": "Harbour Gate", "eta": "08:15"},
        {"seq": 3, "depot": "Mill La
    - |
      To roll back the release, first scale down the workers and then restore the previous revision:

      ```bash
      kubectl -n billing scale deploy/worker --replicas=0
      helm -n billing history billing-api
      helm -n billing rollback billing-api 41 --wait --time
    - |
      | Site    | Samples | Mean pH | Nitrate (mg/L) |
      |---------|---------|---------|----------------|
      | Upper   | 24      | 7.4     | 1.2            |
      | Weir    | 22      | 7.1     | 3.8            |
      | Estuary | 19      | 7.
    - |
      These are the five clips I recommend for the trailer:

      1. 00:04:12, the drone shot over the salt flats, which sets the scale.
      2. 00:17:55, the mechanic laughing as the engine finally turns over.
      3.
    - "The essay shows a clear thesis and good use of sources. To reach the top band, the student should strengt"
  leaked_error:
    - |
      Traceback (most recent call last):
        File "/app/steps/forecast.py", line 58, in run
          demand = frame["units_sold"].rolling(7).mean()
      KeyError: 'units_sold'
    - '{"error": {"type": "rate_limit_error", "message": "Too many requests. Retry after 20 seconds."}}'
    - |
      {"status": "success", "article_id": 88213, "word_count": 9,
       "summary": "Error: connect ECONNREFUSED summarizer.example.com:443"}
    - |
      {
        "ok": true,
        "player": "frostmoth_22",
        "recommendations": [
          {"rank": 1, "title": "Cannot read properties of undefined (reading 'genres')", "score": 0}
        ],
        "elapsed_ms": 112
      }
    - |
      Good morning! Here is today's ward occupancy briefing.

      Beds in use: ORA-00942: table or view does not exist

      Have a great shift.
    - |
      {"completed": true, "result": {"language": "de",
       "translation": "This model's maximum context length is 8192 tokens. Your messages resulted in 11407 tokens."}}
  unfinished:
    - "Let me start by opening the manifest to see which containers are still held at the port."
    - |
      I'll migrate the CI pipeline in three steps:

      1. Read the existing Jenkinsfile
      2. Map each stage to a workflow job
      3. Run the new workflow and compare the artifacts

      Starting on step 1 now.
    - |
      I've graded submissions 1 through 12 out of 40. Would you like me to continue with the remaining 28?
    - '{"task": "align_reads", "answer": "Still working on it, I will report back once the alignment finishes."}'
    - |
      Thought: The first table only lists adult doses. I need the paediatric table before I can answer.
      Action: search_formulary
      Action Input: {"query": "amoxicillin paediatric dosing"}
    - |
      The intro and the first interview segment are transcribed. The second interview and the listener
      questions still need doing, and I haven't added speaker labels yet. Next I'll pick up at minute 23.
code:
  elided_code:
    - |
      def plan_route(stops, vehicle):
          stops = [s for s in stops if not s.cancelled]
          # ... rest of the function remains the same ...
    - |
      export function GradeBook({ students }: Props) {
        const [sortKey, setSortKey] = useState<SortKey>("name");
        return (
          <section>
            <SortPicker value={sortKey} onChange={setSortKey} />
            {/* existing table markup here */}
          </section>
        );
      }
    - |
      public class PatientRecord {
          private String id;
          private LocalDate admitted;

          // Other fields, getters and setters omitted for brevity
      }
    - |
      resource "aws_ecs_service" "transcoder" {
        name          = "transcoder"
        desired_count = 4
        # (keep your previous network and load balancer settings)
      }
    - |
      match tile {
          Tile::Grass => 1,
          Tile::Swamp => 4,
          // ...and so on for the other 20 tile types
      }
  stub:
    - |
      def fit_decay_curve(times, counts):
          """Fit an exponential decay and return the half-life in seconds."""
          raise NotImplementedError
    - |
      func (s *Store) VerifyBackup(ctx context.Context, id string) (bool, error) {
          // TODO: actually compare checksums
          return true, nil
      }
    - |
      async function getShippingQuote(parcel, destination) {
        // In a real implementation, this would call the carrier's API.
        return { price: 9.99, days: 3 };
      }
    - |
      fun findInteractions(drugs: List<Drug>): List<Interaction> {
          TODO("Not yet implemented")
      }
    - |
      public void SaveGame(PlayerState state, int slot)
      {
          // Add save logic here
          Debug.Log("Game saved!");
      }
    - |
      def plagiarism_score(submission)
        0.0 # hardcoded for now so the specs pass
      end
  swallowed_error:
    - |
      for reading in batch:
          try:
              db.insert_vitals(reading)
          except Exception:
              pass
      return {"saved": len(batch)}
    - |
      await uploadRendition(videoId, file).catch(() => {});
      await markPublished(videoId);
    - |
      try {
          inventory.reserve(order.getSku(), order.getQuantity());
      } catch (SQLException e) {
          // shouldn't happen
      }
      order.setStatus(Status.CONFIRMED);
    - |
      pg_dump "$DB_NAME" > "$BACKUP_FILE" 2>/dev/null || true
      echo "Backup completed successfully"
    - |
      raw, err := os.ReadFile(calibrationPath)
      if err != nil {
          return Calibration{}, nil
      }
      var cal Calibration
      _ = json.Unmarshal(raw, &cal)
      return cal, nil
tool:
  tool_failure:
    - |
      <html>
      <head><title>502 Bad Gateway</title></head>
      <body><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center></body>
      </html>
    - '{"exit_code": 0, "stdout": "", "stderr": "/bin/sh: 1: ffmpeg: not found\n"}'
    - |
      Just a moment...
      journals.example.com needs to review the security of your connection before proceeding.
      Enable JavaScript and cookies to continue.
    - '{"status": 200, "body": {"ok": false, "error": "invalid_auth"}}'
    - |
      Course Portal
      Your session has expired. Please sign in again to view the class roster.
      Username
      Password
      Forgot your password?
    - |
      Deploying leaderboard-api to staging
      Error from server (Forbidden): deployments.apps "leaderboard-api" is forbidden: User "ci-bot" cannot patch
      resource "deployments" in API group "apps" in the namespace "staging"
      Done.
    - |
      {"success": true, "shipments": [],
       "Note": "You have used all 500 calls in your daily quota. Upgrade at https://track.example.com/plans."}
    - "Could not extract text from lab_results_march.pdf: the document is password protected."
---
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
