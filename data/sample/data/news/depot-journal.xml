<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Depot Journal</title>
    <link>https://depotjournal.example/</link>
    <description>News for people who run fleets</description>
    <language>en</language>
    <item>
      <title>Opinion: five questions to ask before you renew your telematics contract</title>
      <link>https://depotjournal.example/news/opinion-five-questions-to-ask-before-you-renew</link>
      <pubDate>Fri, 13 Mar 2026 12:00:00 +0000</pubDate>
      <description>&lt;p&gt;Spring is renewal season. Whether you run Northwind, Tarnbrook, Haulwise or something built by the owner's nephew, start by asking who owns your data.&lt;/p&gt;&lt;p&gt;Then ask what it costs to leave, how long the hardware is guaranteed, who answers the phone at night, and what the price will be in year three.&lt;/p&gt;</description>
    </item>
    <item>
      <title>Nine-hour Greyfinch outage sends drivers back to paper logs</title>
      <link>https://depotjournal.example/news/nine-hour-greyfinch-outage-sends-drivers-back-to</link>
      <pubDate>Wed, 11 Mar 2026 12:00:00 +0000</pubDate>
      <description>&lt;p&gt;An outage at Greyfinch took its electronic logging service offline for nine hours on Tuesday, leaving about 80,000 truck drivers to record their hours on paper.&lt;/p&gt;&lt;p&gt;Fuel cards were also declined at some truck stops. The company blamed a failed database upgrade and said that no records were lost. It has promised customers a week's credit.&lt;/p&gt;</description>
    </item>
    <item>
      <title>Haulwise slashes prices in a bid for mid-sized fleets</title>
      <link>https://depotjournal.example/news/haulwise-slashes-prices-in-a-bid-for-mid</link>
      <pubDate>Wed, 11 Mar 2026 12:00:00 +0000</pubDate>
      <description>&lt;p&gt;Haulwise lowered the monthly price of its Pro plan to $19 a vehicle from $27 on Tuesday, undercutting most rivals by about a third.&lt;/p&gt;&lt;p&gt;The move follows a quarter in which the tracking company lost more vehicles than it added. Resellers told Depot Journal that they expect others to answer with discounts before they touch their list prices.&lt;/p&gt;</description>
    </item>
    <item>
      <title>Pellwick sued over solar tracker patent</title>
      <link>https://depotjournal.example/news/pellwick-sued-over-solar-tracker-patent</link>
      <pubDate>Fri, 06 Mar 2026 12:00:00 +0000</pubDate>
      <description>&lt;p&gt;Sunlatch has sued Pellwick Systems in federal court in Delaware, claiming that Pellwick's solar-powered trailer tracker infringes two of its patents.&lt;/p&gt;&lt;p&gt;The suit seeks damages and a ban on sales of the tracker. Pellwick said the claims have no merit and that it will keep shipping.&lt;/p&gt;</description>
    </item>
    <item>
      <title>Northwind plugs in with $210M Voltharbor purchase</title>
      <link>https://depotjournal.example/news/northwind-plugs-in-with-210m-voltharbor-purchase</link>
      <pubDate>Wed, 04 Mar 2026 12:00:00 +0000</pubDate>
      <description>&lt;p&gt;Telematics giant Northwind is buying depot charging specialist Voltharbor for $210 million, the companies said this week.&lt;/p&gt;&lt;p&gt;For fleet managers the question is what happens to Voltharbor's links to rival platforms. Roughly half of its depots use another vendor's tracking, and neither company would say how long those integrations will last.&lt;/p&gt;</description>
    </item>
  </channel>
</rss>
